#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.hpp"

namespace tercet {

/// Limits on a header. The energies of the most states allowed, listed twice, stay below them.
constexpr Index max_header_bytes = 4 * MiB;
constexpr Index max_header_marks = 300'000;  ///< Line ends and punctuation.
constexpr Index max_header_depth = 32;

struct YamlNode {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  int line = 0;
  std::string text;                       ///< Of a scalar.
  std::vector<const YamlNode*> children;  ///< Of a list; in a map, keys and values take turns.

  /// In any letter case, and however its words are parted: `Row_major` is `rowMajor`.
  [[nodiscard]] bool is_key(std::string_view key) const;
};

/// A YAML document, read in bounded time and memory. An alias shares its anchor's node.
class YamlTree {
 public:
  /// Throws InputError, starting with `name`, if the text is broken or past a limit.
  YamlTree(std::string_view text, std::string name);
  explicit YamlTree(const std::filesystem::path& file);
  YamlTree(const YamlTree&) = delete;
  YamlTree& operator=(const YamlTree&) = delete;
  ~YamlTree() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const YamlNode& root() const { return nodes_.front(); }

  /// The value of a key, or null if `map` is no map or has no value for it.
  /// Throws InputError if the key stands twice.
  [[nodiscard]] const YamlNode* find(const YamlNode& map, std::string_view key) const;

  /// Throws InputError with the file's name and the node's line.
  [[noreturn]] void refuse(const YamlNode& node, std::string_view cause) const;

 private:
  std::string name_;
  std::deque<YamlNode> nodes_;
};

}  // namespace tercet
