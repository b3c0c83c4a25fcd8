#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace tercet::test {

/// A parsed document that spares each test the compiling of a JSON library. A key is a path, such
/// as "wait_seconds/mean" or "rows/0/size". A missing key or another type throws.
class Json {
 public:
  explicit Json(const std::string& text);

  /// False for a missing key and for null.
  [[nodiscard]] bool has(const std::string& key) const;
  [[nodiscard]] bool is_null(const std::string& key) const;
  [[nodiscard]] bool flag(const std::string& key) const;
  [[nodiscard]] double number(const std::string& key) const;
  [[nodiscard]] std::int64_t integer(const std::string& key) const;
  [[nodiscard]] std::string text(const std::string& key) const;

 private:
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;
  [[nodiscard]] const Value& at(const std::string& key) const;

  std::map<std::string, Value> values_;
};

}  // namespace tercet::test
