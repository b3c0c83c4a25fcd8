#pragma once

#include <array>
#include <memory>
#include <streambuf>
#include <string>
#include <string_view>

#include "base/index.hpp"

namespace tercet {

/// Reads the elements of a text tensor one after the other. They stand between blanks and `#`
/// comments; a complex one is "(re,im)", or two numbers on one line.
class TextScanner {
 public:
  struct Position {
    Index byte = 0;
    Index line = 1;
  };

  /// Every member throws InputError, starting with `name`, at text that it cannot read.
  TextScanner(std::unique_ptr<std::streambuf> text, std::string name, bool is_complex);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Position position() const { return position_; }
  void seek(Position position);

  [[nodiscard]] bool at_end();
  /// The real and the imaginary part.
  std::array<double, 2> next();

 private:
  int peek();
  void advance();
  void skip_blanks();
  void read_word();
  double number();
  void expect(char mark);
  [[noreturn]] void refuse(std::string_view expected);

  std::unique_ptr<std::streambuf> text_;
  std::string name_;
  bool is_complex_;
  Position position_;
  std::string word_;
};

}  // namespace tercet
