#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace tercet::cli {

/// A JSON value, built without compiling nlohmann-json in each file that makes one:
///
///     Json row = Json::object({{"size", bytes}, {"time", seconds}});
class Json {
 public:
  using Members = std::vector<std::pair<std::string, Json>>;
  using Items = std::vector<Json>;
  using Value =
      std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, Items, Members>;

  // NOLINTBEGIN(google-explicit-constructor)
  Json() = default;
  Json(bool flag) : value_(flag) {}
  Json(int number) : value_(std::int64_t{number}) {}
  Json(std::int64_t number) : value_(number) {}
  Json(double number) : value_(number) {}
  Json(const char* text) : value_(std::string(text)) {}
  Json(std::string text) : value_(std::move(text)) {}
  template <class T>
  Json(const std::optional<T>& maybe) : Json(maybe ? Json(*maybe) : Json()) {}
  // NOLINTEND(google-explicit-constructor)

  static Json object(Members members);
  static Json array(Items items);

  /// Adds members to an object, after those that it has.
  Json& add(const Members& members);

  [[nodiscard]] const Value& value() const { return value_; }
  /// A number that is not finite becomes null, and a byte that is not UTF-8 becomes U+FFFD.
  [[nodiscard]] std::string text() const;

 private:
  Value value_;
};

}  // namespace tercet::cli
