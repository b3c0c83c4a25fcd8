#include "../../bench/exchanges.hpp"

#include <algorithm>
#include <boost/test/unit_test.hpp>

#include "device/profiles.hpp"
#include "plan/methods.hpp"
#include "plan/planner.hpp"

namespace tercet::bench {
namespace {

constexpr Index words = 1000;
constexpr Effort effort{.iterations = 3, .warm_ups = 1, .seconds = 1e9, .checks = true};

/// The MPI transport, with a fault that strikes each message after the first exchange.
class Faulty final : public Transport {
 public:
  enum class Fault { none, flips_a_bit, swaps_two_words, delivers_nothing };

  Faulty(Fault fault, Device& device, const Communicator& comm)
      : fault_(fault), sound_(open_transport(TransportChoice::mpi, device, comm)) {}

  void start(const Exchange& exchange) override {
    const bool strikes = exchanges++ > 0;
    receives_ = strikes ? exchange.receives : std::vector<Message>();
    sound_->start(strikes && fault_ == Fault::delivers_nothing ? Exchange() : exchange);
  }
  void finish() override {
    sound_->finish();
    for (const Message& message : receives_) {
      if (fault_ == Fault::flips_a_bit) message.data[message.bytes - 1] ^= std::byte{1};
      if (fault_ == Fault::swaps_two_words) {
        std::swap_ranges(message.data, message.data + 8, message.data + 8);
      }
    }
  }
  void abandon() noexcept override { sound_->abandon(); }
  void poll() override { sound_->poll(); }
  void warm_up(std::span<std::byte> spare) override { sound_->warm_up(spare); }
  void sum(std::span<double> values, std::span<std::byte> spare) override {
    sound_->sum(values, spare);
  }

  int exchanges = 0;

 private:
  Fault fault_;
  std::unique_ptr<Transport> sound_;
  std::vector<Message> receives_;
};

using Fault = Faulty::Fault;

struct Ranks {
  Communicator comm{MPI_COMM_WORLD, 120};
  std::unique_ptr<Device> device = open_cpu();

  template <class... What>
  Index wrong_words(Fault fault, const What&... what) {
    Faulty transport(fault, *device, comm);
    return Exchanges(transport, *device, comm).time(what..., effort).wrong.value();
  }
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(every_wrong_word_of_a_pattern_is_counted, Ranks) {
  std::vector<std::pair<Pattern, int>> cases{{Pattern::pairwise, comm.size() / 2}};
  if (comm.size() > 1) cases.emplace_back(Pattern::ring, comm.size());
  for (const auto& [pattern, receivers] : cases) {
    BOOST_TEST(wrong_words(Fault::none, pattern, 8 * words) == 0);
    BOOST_TEST(wrong_words(Fault::flips_a_bit, pattern, 8 * words) == receivers);
    BOOST_TEST(wrong_words(Fault::swaps_two_words, pattern, 8 * words) == 2 * receivers);
    BOOST_TEST(wrong_words(Fault::delivers_nothing, pattern, 8 * words) == words * receivers);
  }
}

BOOST_FIXTURE_TEST_CASE(the_check_reaches_the_end_of_a_long_message, Ranks) {
  const Index bytes = 8 * MiB + 24;  // Past the chunk in which it is checked.
  BOOST_TEST(wrong_words(Fault::flips_a_bit, Pattern::pairwise, bytes) == comm.size() / 2);
}

BOOST_FIXTURE_TEST_CASE(faults_show_in_the_engines_exchange_wherever_slices_move, Ranks) {
  const Machine machine{
      .ranks = comm.size(), .profile = cpu_profile(1, false), .memory = 64 * MiB, .cache = false};
  for (const Index naux : {0, 5}) {
    const Plan plan = make_plans(test::closed_shell(3, 14, {.naux = naux}), machine, {4}).exact;
    BOOST_TEST(wrong_words(Fault::none, plan) == 0);
    for (const Fault fault :
         {Fault::flips_a_bit, Fault::swaps_two_words, Fault::delivers_nothing}) {
      BOOST_TEST((wrong_words(fault, plan) > 0) == (comm.size() > 1));
    }
  }
}

BOOST_FIXTURE_TEST_CASE(the_time_allowed_cuts_the_exchanges_to_the_first_and_one_more, Ranks) {
  for (const auto& [seconds, expected] : {std::pair{1e9, 1 + 5 + 20}, std::pair{0.0, 2}}) {
    Faulty transport(Fault::none, *device, comm);
    const Timing timing =
        Exchanges(transport, *device, comm).time(Pattern::pairwise, KiB, {.seconds = seconds});
    BOOST_TEST(transport.exchanges == expected);
    BOOST_TEST(timing.iterations == (seconds > 0 ? 20 : 1));
  }
}

}  // namespace tercet::bench
