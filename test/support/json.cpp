#include "support/json.hpp"

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace tercet::test {

Json::Json(const std::string& text) {
  const nlohmann::json leaves = nlohmann::json::parse(text).flatten();
  for (const auto& leaf : leaves.items()) {
    Value& value = values_[leaf.key().substr(1)];
    if (leaf.value().is_boolean()) value = leaf.value().get<bool>();
    if (leaf.value().is_number_integer()) value = leaf.value().get<std::int64_t>();
    if (leaf.value().is_number_float()) value = leaf.value().get<double>();
    if (leaf.value().is_string()) value = leaf.value().get<std::string>();
  }
}

bool Json::has(const std::string& key) const { return values_.contains(key) && !is_null(key); }

bool Json::is_null(const std::string& key) const {
  return std::holds_alternative<std::monostate>(at(key));
}

bool Json::flag(const std::string& key) const { return std::get<bool>(at(key)); }

double Json::number(const std::string& key) const {
  const auto* real = std::get_if<double>(&at(key));
  return real != nullptr ? *real : static_cast<double>(integer(key));
}

std::int64_t Json::integer(const std::string& key) const { return std::get<std::int64_t>(at(key)); }

std::string Json::text(const std::string& key) const { return std::get<std::string>(at(key)); }

const Json::Value& Json::at(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) throw std::out_of_range("the JSON lacks " + key);
  return found->second;
}

}  // namespace tercet::test
