#include "base/values.hpp"

#include <boost/test/unit_test.hpp>

#include "base/text.hpp"
#include "cli/phrases.hpp"
#include "tercet/error.hpp"

namespace tercet::cli {
namespace {

template <class Parse>
void check_refused(const Parse& parse, std::initializer_list<const char*> texts) {
  for (const char* text : texts) {
    BOOST_TEST_INFO("'" << text << "'");
    BOOST_CHECK_THROW(parse(text), InputError);
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(sizes_are_binary_however_they_are_spelt) {
  BOOST_TEST(parse_size("4096") == 4096);
  BOOST_TEST(parse_size("700M") == 700 * MiB);
  BOOST_TEST(parse_size("1.5G") == 1536 * MiB);
  for (const char* text : {"80G", "80g", "80GB", "80GiB", "80 GB"}) {
    BOOST_TEST(parse_size(text) == 80 * GiB);
  }
  check_refused(parse_size, {"", "G", "-1G", "8X", "8GG", "nan", "inf", "1e30", "1,5G", "0x10"});
}

BOOST_AUTO_TEST_CASE(a_size_that_tercet_advises_is_enough_when_typed_back) {
  for (Index bytes = 1; bytes < 500'000 * GiB; bytes += bytes / 3 + 1) {
    BOOST_TEST(parse_size(size_text(bytes)) >= bytes);
  }
}

BOOST_AUTO_TEST_CASE(rates_are_decimal_and_need_their_prefix) {
  for (const char* text : {"45T", "45e12", "45TFLOP/s", "45000G"}) {
    BOOST_TEST(parse_rate(text, "FLOP") == 45e12);
  }
  BOOST_TEST(parse_rate("25GB/s", "B") == 25e9);
  check_refused([](const char* text) { return parse_rate(text, "B"); },
                {"25", "0", "-25G", "200Gb/s", "25GFLOP/s", "1e308P"});
}

BOOST_AUTO_TEST_CASE(seconds_take_a_unit) {
  BOOST_TEST(parse_seconds("0") == 0);
  BOOST_TEST(parse_seconds("0.5s") == 0.5);
  BOOST_TEST(parse_seconds("5us") == 5e-6);
  check_refused(parse_seconds, {"", "-1", "5m", "1:00", "inf"});
}

BOOST_AUTO_TEST_CASE(time_limits_mean_what_they_do_in_slurm) {
  const auto seconds = [](const char* text) { return parse_time_limit(text).value_or(-1); };
  BOOST_TEST(seconds("90") == 5400);
  BOOST_TEST(seconds("90:05") == 5405);
  BOOST_TEST(seconds("01:30:08") == 5408);
  BOOST_TEST(seconds("2-12") == 216000);
  BOOST_TEST(seconds("0-1:30") == 5400);
  BOOST_TEST(seconds("1-00:00:09") == 86409);
  BOOST_TEST(seconds("0") == -1);
  BOOST_TEST(seconds("UNLIMITED") == -1);
  check_refused(parse_time_limit,
                {"", "-5", "1-", "1:", ":1", "1:2:3:4", "1-2-3", "1h", "1.5", "99999999999"});
}

BOOST_AUTO_TEST_CASE(numbers_are_decimal_whole_and_in_range) {
  BOOST_TEST(parse_integer("010", 1) == 10);
  BOOST_TEST(parse_seed("18446744073709551615") == ~std::uint64_t{0});
  check_refused([](const char* text) { return parse_integer(text, 1, 99); },
                {"", "0", "100", "1.5", "1e1", "7x", "99999999999999999999"});
  check_refused(parse_seed, {"-1", "18446744073709551616"});
  BOOST_TEST(parse_positive("1.5D-03") == 1.5e-3);
  BOOST_TEST(parse_integers("2,12,3", 1, 99) == (std::vector{2, 12, 3}));
  check_refused([](const char* text) { return parse_integers(text, 1, 99); },
                {"", ",", "2,", ",2", "2,,2", "2,0", "2x2"});
  check_refused(parse_positive, {"0", "-1e-6", "nan", "1e-6x"});
}

BOOST_AUTO_TEST_CASE(figures_carry_when_they_are_rounded) {
  BOOST_TEST(duration_text(0.9999) == "1.0 s");
  BOOST_TEST(duration_text(119.7) == "2 min 00 s");
  BOOST_TEST(duration_text(7199) == "2 h 00 min");
  BOOST_TEST(decimal_text(999.9e9, "FLOP/s") == "1 TFLOP/s");
}

}  // namespace tercet::cli
