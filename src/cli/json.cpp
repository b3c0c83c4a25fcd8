#include "cli/json.hpp"

#include <nlohmann/json.hpp>

namespace tercet::cli {
namespace {

using Document = nlohmann::ordered_json;

struct ToDocument {
  Document operator()(const auto& scalar) const { return scalar; }

  Document operator()(const Json::Items& items) const {
    Document array = Document::array();
    for (const Json& item : items) array.push_back(std::visit(*this, item.value()));
    return array;
  }

  Document operator()(const Json::Members& members) const {
    Document object = Document::object();
    for (const auto& [key, member] : members) object[key] = std::visit(*this, member.value());
    return object;
  }
};

}  // namespace

Json Json::object(Members members) {
  Json json;
  json.value_ = std::move(members);
  return json;
}

Json Json::array(Items items) {
  Json json;
  json.value_ = std::move(items);
  return json;
}

Json& Json::add(const Members& members) {
  auto& mine = std::get<Members>(value_);
  mine.insert(mine.end(), members.begin(), members.end());
  return *this;
}

std::string Json::text() const {
  return std::visit(ToDocument(), value_).dump(2, ' ', false, Document::error_handler_t::replace) +
         '\n';
}

}  // namespace tercet::cli
