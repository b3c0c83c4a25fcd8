#include <algorithm>
#include <complex>
#include <map>
#include <numeric>
#include <random>

#include "context/context.hpp"
#include "engine/fixture.hpp"
#include "input/box_walk.hpp"
#include "tensor/adjoint.hpp"
#include "tensor/executor.hpp"
#include "tensor/increments.hpp"
#include "tensor/matrices.hpp"
#include "tercet/error.hpp"

using namespace tercet;
using namespace tercet::tensor;

namespace {

using Complex = std::complex<double>;
using Axes3 = std::array<std::shared_ptr<const Axis>, 3>;

/// A tensor with all its elements, column-major.
struct Plain {
  BlockTensor tensor;
  Axes lengths{1, 1, 1, 1};
  std::vector<Complex> values{};

  explicit Plain(BlockTensor of) : tensor(std::move(of)) {
    const auto& axes = tensor.shape().axes;
    for (std::size_t n = 0; n < axes.size(); ++n) lengths[n] = axes[n]->length;
    values.resize(Box{{}, lengths}.size());
  }

  [[nodiscard]] Axes place(Index n) const { return nth_element_of({{}, lengths}, false, n); }
  [[nodiscard]] Index offset(const Axes& at) const {
    return offset_of(at, dense_strides(lengths, false));
  }

  /// Clears what the tensor cannot hold.
  void restrict() {
    const Shape& shape = tensor.shape();
    for (Index n = 0; n < std::ssize(values); ++n) {
      tensor::Block block{};
      for (std::size_t axis = 0; axis < shape.axes.size(); ++axis) {
        for (const Axis::Tile& tile : shape.axes[axis]->tiles) {
          block[axis] += tile.first + tile.extent <= place(n)[axis] ? 1 : 0;
        }
      }
      if (shape.planes == 1) values[n].imag(0);
      if (!shape.allows(block)) values[n] = 0;
    }
  }
};

/// One random program, with its result by plain loops.
class Trial {
 public:
  explicit Trial(int seed)
      : random_(seed), group_(pick(2) == 0 ? std::vector{3} : std::vector{2, 2}) {
    for (const int n : {0, 1}) {
      std::vector<Space> spaces;
      for (Label label = 0; label < group_.size(); ++label) {
        spaces.push_back({.label = label, .size = pick(3 + n) + (label == n ? 1 : 0)});
      }
      if (pick(4) == 0) spaces = {{.size = 1 + pick(6)}};
      axes_[n] = std::make_shared<Axis>(spaces, 1 + pick(3));
    }
    axes_[2] = std::make_shared<Axis>(1 + pick(5), 1 + pick(4));
    for (char letter = 'a'; letter <= 'z'; ++letter) kinds_[letter] = pick(5) / 2;

    const std::string letters = shuffled(std::string("abcd").substr(0, pick(5)));
    const auto [shape, symmetry] = random_shape(letters);
    const BlockTensor result("r", shape);
    const Expression value = random_expression(letters, 0);
    const bool adds = pick(2) == 0;
    Plain& expected = fill(result, symmetry);
    const Plain before = expected;
    inputs.push_back(before);
    if (!adds) std::ranges::fill(expected.values, 0);
    table.push_back(adds ? result(letters) += value : result(letters) = value);
    add(expected, letters, value);
    if (symmetry) {  // With its image, the sum has the result's symmetry.
      std::string image = letters;
      for (std::size_t n = 0; n < letters.size(); ++n) image[n] = letters[symmetry->order[n]];
      const Expression turned{value.terms, value.factor * symmetry->sign};
      table.push_back(result(image) += turned);
      add(expected, image, turned);
    }
    outputs.push_back(expected);
  }

  Index pick(Index count) { return static_cast<Index>(random_() % count); }

  /// Starts the result from an input, squares it, and writes it again. Returns the square.
  BlockTensor lengthen() {
    const auto [result, letters, is_conjugated] = table.front().result;
    Plain& start = *std::ranges::find(inputs, result, &Plain::tensor) = another(result);
    std::string other = letters;
    std::string pair;
    if (!letters.empty()) {
      kinds_[other[0] = 'z'] = kinds_[letters[0]];
      pair = {letters[0], 'z'};
    }
    const BlockTensor square("s", random_shape(pair, false).first);
    table.insert(table.begin(), result(letters) = start.tensor(letters));
    table.push_back(square(pair) = Expression{{{result, letters}, {result, other, pick(2) == 0}}});
    table.emplace_back(Term{result, letters}, pick(2) == 0 ? Write::add : Write::assign,
                       0.5 * start.tensor(letters));
    return square;
  }

  /// Random values of the same shape.
  Plain another(const BlockTensor& like) {
    const std::span all = like.shape().symmetries();
    return fill(like.alike("other"), all.size() > 1 ? std::optional(all[1]) : std::nullopt);
  }

  Table table;
  std::vector<Plain> inputs;
  std::vector<Plain> outputs;

 private:
  std::string shuffled(std::string letters) {
    for (std::size_t n = letters.size(); n > 1; --n)
      std::swap(letters[n - 1], letters[pick(Index(n))]);
    return letters;
  }

  std::pair<std::shared_ptr<Shape>, std::optional<Symmetry>> random_shape(
      const std::string& letters, bool may_be_symmetric = true) {
    std::vector<std::shared_ptr<const Axis>> axes;
    std::array<bool, 4> is_bra{};
    for (std::size_t n = 0; n < letters.size(); ++n) {
      axes.push_back(axes_[kinds_[letters[n]]]);
      is_bra[n] = pick(2) == 0;
    }
    std::optional<Symmetry> symmetry;
    if (axes.size() == 4 && axes[0] == axes[2] && axes[1] == axes[3])
      symmetry = Symmetry{{2, 3, 0, 1}};
    for (std::size_t n = 1; n < axes.size() && !symmetry; ++n) {
      if (axes[n] != axes[n - 1]) continue;
      auto& order = symmetry.emplace().order;
      std::swap(order[n], order[n - 1]);
    }
    if (!may_be_symmetric || pick(4) == 0) symmetry.reset();
    std::vector<Symmetry> generators;
    if (symmetry) {
      symmetry->sign = pick(2) == 0 ? 1 : -1;
      for (std::size_t n = 0; n < axes.size(); ++n) is_bra[n] = is_bra[symmetry->order[n]];
      generators.push_back(*symmetry);
    }
    Shape::Rule rule;
    if (std::ranges::count(axes, axes_[2]) == 0) {
      rule = [is_bra, group = group_](Shape::Tiles tiles) {
        Label sum = 0;
        for (std::size_t n = 0; n < tiles.size(); ++n) {
          sum = is_bra[n] ? group.add(sum, tiles[n].label) : group.subtract(sum, tiles[n].label);
        }
        return sum == 0;
      };
    }
    return {std::make_shared<Shape>(axes, pick(2) == 0, rule, generators), symmetry};
  }

  Plain& fill(const BlockTensor& tensor, const std::optional<Symmetry>& symmetry) {
    Plain& plain = plain_.emplace(tensor, Plain(tensor)).first->second;
    const auto number = [&] { return real(pick(2001) - 1000) / 1000; };
    for (Complex& value : plain.values) value = {number(), number()};
    const std::vector<Complex> drawn = plain.values;
    for (Index n = 0; symmetry && n < std::ssize(drawn); ++n) {
      const Axes at = plain.place(n);
      const auto [p, q, r, s] = symmetry->order;
      plain.values[n] += real(symmetry->sign) * drawn[plain.offset({at[p], at[q], at[r], at[s]})];
    }
    plain.restrict();
    return plain;
  }

  Term random_term(const std::string& letters, int depth) {
    const bool is_made = depth < 2 && pick(4) == 0;
    const auto [shape, symmetry] = random_shape(letters, !is_made);
    if (!is_made) {
      inputs.push_back(fill(BlockTensor("x", shape), symmetry));
      return {inputs.back().tensor, letters, pick(3) == 0};
    }
    const BlockTensor made("m", shape, letters, random_expression(letters, depth + 1));
    add(plain_.emplace(made, Plain(made)).first->second, letters, *made.definition());
    return {made, letters, pick(3) == 0};
  }

  Expression random_expression(const std::string& letters, int depth) {
    const double factor = real(pick(7) - 3) + 0.5;
    if (pick(5) == 0) return {{random_term(shuffled(letters), depth)}, factor};
    const std::string mixed = shuffled(letters);
    const std::size_t left = pick(std::ssize(letters) + 1);
    const Index most = 4 - Index(std::max(left, letters.size() - left));
    const std::string summed =
        std::string("efghijklmnop").substr(std::size_t{4} * depth, std::min<Index>(most, pick(4)));
    Term first = random_term(shuffled(mixed.substr(0, left) + summed), depth);
    return {{std::move(first), random_term(shuffled(mixed.substr(left) + summed), depth)}, factor};
  }

  void add(Plain& result, const std::string& letters, const Expression& value) {
    std::string all = letters;
    for (const char letter : value.terms[0].letters) {
      if (all.find(letter) == std::string::npos) all += letter;
    }
    std::array<Index, 128> at{};
    const auto offset = [&](const Plain& plain, const std::string& indices) {
      Axes place{};
      for (std::size_t n = 0; n < indices.size(); ++n) place[n] = at[indices[n]];
      return plain.offset(place);
    };
    for (bool goes_on = true; goes_on;) {
      Complex product = value.factor;
      for (const Term& term : value.terms) {
        const Plain& plain = plain_.at(term.tensor);
        const Complex element = plain.values[offset(plain, term.letters)];
        product *= term.is_conjugated ? std::conj(element) : element;
      }
      result.values[offset(result, letters)] += product;
      goes_on = std::ranges::any_of(
          all, [&](char x) { return (++at[x] %= axes_[kinds_[x]]->length) != 0; });
    }
    result.restrict();
  }

  std::mt19937 random_;
  Group group_;
  Axes3 axes_;
  std::map<char, Index> kinds_;
  std::map<BlockTensor, Plain> plain_;
};

/// Room on the device for the elements of a Plain.
class Staging {
 public:
  Staging(Device& device, const Plain& plain)
      : device_(device), bytes_(std::ssize(plain.values) * 16), buffer_(device.allocate(bytes_)) {
    window.data = elements_at<double>(buffer_.get());
    window.planes = 2;
    for (std::size_t n = 0; n < plain.lengths.size(); ++n) {
      window.places[n].resize(plain.lengths[n]);
      std::iota(window.places[n].begin(), window.places[n].end(), 0);
      window.stride[n] = 2 * dense_strides(plain.lengths, false)[n];
    }
    device.copy(buffer_.get(), std::as_bytes(std::span(plain.values)).data(), bytes_);
  }

  std::vector<Complex> values() {
    std::vector<Complex> result(bytes_ / 16);
    device_.wait();
    device_.copy(std::as_writable_bytes(std::span(result)).data(), buffer_.get(), bytes_);
    return result;
  }

  Window window;

 private:
  Device& device_;
  Index bytes_;
  Buffer buffer_;
};

/// A trial's program on the device, with its inputs in place.
struct Running {
  Running(Trial& trial, Program program, Context& context)
      : arrangement(arrange(trial, std::move(program), context.machine())),
        pool(context.take(arrangement.working.pool, arrangement.working.host)),
        executor(arrangement, {pool.memory()}, context.device(), &context.transport(),
                 context.comm()) {
    for (const Plain& input : trial.inputs) {
      const Staging staging(context.device(), input);
      executor.write(input.tensor, staging.window);
      context.device().wait();
    }
  }

  static Arrangement arrange(Trial& trial, Program program, Machine machine) {
    for (const Plain& input : trial.inputs) program.kept.push_back(input.tensor);
    // Ample room, the least, the least with a host tier, and a little more than that.
    const Index room = trial.pick(4);
    machine.host_memory = room >= 2 ? GiB : 0;
    machine.memory = 0;
    machine.memory = room == 0
                         ? 16 * MiB
                         : Arrangement(program, machine).least_memory + (room == 3 ? 16 * KiB : 0);
    Arrangement arrangement(program, machine);
    BOOST_TEST_REQUIRE(arrangement.fits);
    BOOST_TEST_REQUIRE(arrangement.working.pool <= machine.memory);
    return arrangement;
  }

  Arrangement arrangement;
  Pool pool;
  Executor executor;
};

void try_contraction(int seed, Context& context) {
  Trial trial(seed);
  Running running(trial, {{trial.table}}, context);
  Executor& executor = running.executor;
  const bool is_low = trial.pick(3) == 0;
  executor.run(executor.prepare(trial.table, is_low));

  const Plain& expected = trial.outputs.front();
  Staging staging(context.device(), trial.inputs.back());
  executor.read(expected.tensor, staging.window);
  const std::vector<Complex> found = staging.values();
  double norm = 0;
  double error = 0;
  for (std::size_t n = 0; n < found.size(); ++n) {
    norm += std::norm(expected.values[n]);
    error += std::norm(found[n] - expected.values[n]);
  }
  // Sums of up to a thousand terms, three deep. TF32 has 11 bits.
  BOOST_TEST(std::sqrt(error) <= (is_low ? 5e-3 : 1e-13) * std::sqrt(norm + 1),
             trial.table[0].text());
  if (!is_low)
    BOOST_TEST(std::abs(executor.dot(expected.tensor, expected.tensor) - norm) <=
               1e-12 * (norm + 1));
}

void try_adjoint(int seed, Context& context) {
  Trial trial(seed);
  const BlockTensor square = trial.lengthen();
  const BlockTensor result = trial.table.front().result.tensor;
  const auto whole = [](const BlockTensor& x) {
    return x(std::string("abcd").substr(0, x.shape().axes.size()));
  };
  // Most inputs move along a direction. Their adjoints start with values, to be added to.
  constexpr double step = 1e-6;
  Program program{{trial.table}, {result, square}};
  Adjoint::Inputs adjoints;
  std::vector<std::pair<BlockTensor, BlockTensor>> directions;
  Table up;
  Table down;
  for (const Plain& input : std::vector(trial.inputs)) {
    if (trial.pick(4) == 0) continue;
    const BlockTensor direction = trial.inputs.emplace_back(trial.another(input.tensor)).tensor;
    const BlockTensor adjoint = trial.inputs.emplace_back(trial.another(input.tensor)).tensor;
    adjoints.emplace(input.tensor, adjoint);
    directions.emplace_back(direction, adjoint);
    up.push_back(whole(input.tensor) += step * whole(direction));
    down.push_back(whole(input.tensor) -= 2 * step * whole(direction));
  }
  const bool is_large = trial.pick(3) == 0;
  Adjoint rule(trial.table, [&](const BlockTensor& x) { return is_large && x == result; });
  const std::vector<BlockTensor> weighed{result, square};
  std::vector<Expression> number;
  for (const BlockTensor& x : weighed) number.push_back(1 * conj(whole(x)) * whole(x));
  const Table reverse = rule.reverse(number, adjoints);
  program.tables.insert(program.tables.end(), {rule.forward(), reverse, up, down});
  program.kept.insert(program.kept.end(), rule.saved().begin(), rule.saved().end());

  Running running(trial, program, context);
  Executor& executor = running.executor;
  const auto along_directions = [&] {
    double sum = 0;
    for (const auto& [direction, adjoint] : directions) sum += executor.dot(adjoint, direction);
    return sum;
  };
  const auto number_after = [&](const Table& move) {
    executor.run(joined({move, trial.table}));
    return executor.dot(result, result) + executor.dot(square, square);
  };
  const double before = along_directions();
  executor.run(joined({rule.forward(), reverse}));
  const double slope = along_directions() - before;
  const double above = number_after(up);
  const double below = number_after(down);
  // Rounding over the step.
  BOOST_TEST(std::abs((above - below) / (2 * step) - slope) <= 1e-8 * (1 + above + std::abs(slope)),
             trial.table[1].text());
}

void try_seeds(const Options& options, int count, void (*try_seed)(int, Context&)) {
  const Communicator comm(MPI_COMM_WORLD, 120);
  Context context(options, comm, [](const std::string&) {});
  for (int seed = 0; seed < count / comm.size(); ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) { try_seed(1000 * comm.size() + seed, context); }
  }
}

}  // namespace

TERCET_BACKEND_CASE(random_contractions_agree_with_plain_loops) {
  try_seeds(options, 300, try_contraction);
}

TERCET_BACKEND_CASE(random_adjoints_agree_with_finite_differences) {
  try_seeds(options, 90, try_adjoint);
}

BOOST_AUTO_TEST_CASE(random_contractions_agree_with_plain_loops_over_nccl_on_a_gpu) {
  if (const auto options = test::on_gpu(TransportChoice::nccl))
    try_seeds(*options, 90, try_contraction);
}

BOOST_AUTO_TEST_CASE(a_row_whose_letters_do_not_pair_up_is_refused) {
  const auto o = std::make_shared<const Axis>(3, 2);
  const auto v = std::make_shared<const Axis>(5, 2);
  const BlockTensor x("x", std::make_shared<Shape>(std::vector{v, o}, false));
  const BlockTensor y("y", std::make_shared<Shape>(std::vector{v, v}, false));
  BOOST_TEST((y("ab") += x("ai") * conj(x("bi"))).text() == "y[ab] += x[ai] x*[bi]");
  BOOST_CHECK_THROW(y("ab") += x("ai") * x("bj"), Error);
  BOOST_CHECK_THROW(y("ab") += x("ab"), Error);
  BOOST_CHECK_THROW(y("ab") += y("ba"), Error);
}

BOOST_AUTO_TEST_CASE(the_cost_counts_symmetry_and_what_is_made) {
  const auto v = std::make_shared<const Axis>(8, 2);
  const auto g = std::make_shared<const Axis>(5, 5);
  const BlockTensor b("b", std::make_shared<Shape>(std::vector{g, v}, false));
  const auto square = std::make_shared<Shape>(std::vector{v, v}, false);
  const BlockTensor made("m", square, "ab", b("Qa") * b("Qb"));
  const BlockTensor x("x", square);
  const BlockTensor half("h", std::make_shared<Shape>(std::vector{v, v}, false, Shape::Rule(),
                                                      std::array{Symmetry{{1, 0, 2, 3}}}));
  BOOST_TEST(flop(half("ab") = x("ac") * x("bc")) == 2 * (10 * 4) * 8);
  BOOST_TEST(flop(x("ab") = made("ac") * half("cb")) == 2 * 64 * 8 + 2 * 64 * 5);
}

BOOST_AUTO_TEST_CASE(only_a_change_times_a_constant_is_multiplied_in_low_precision) {
  const auto v = std::make_shared<const Axis>(4, 2);
  const auto shape = std::make_shared<Shape>(std::vector{v, v, v, v}, false);
  const BlockTensor c("c", shape), t("t", shape), x("x", shape), r("r", shape);
  const Increments split({x("abij") = c("abcd") * t("cdij"), r("abij") = x("abcd") * c("cdij"),
                          r("abij") += t("abcd") * t("cdij")},
                         {c});
  std::vector<std::string> low;
  for (const Contraction& row : joined({split.at_anchor, split.from_anchor})) {
    if (row.is_low) low.push_back(row.text());
  }
  BOOST_TEST(low == std::vector<std::string>{"x[abij] += c[abcd] t_change[cdij]"});
}

BOOST_AUTO_TEST_CASE(tensors_that_never_live_together_share_their_room) {
  const auto v = std::make_shared<const Axis>(64, 8);
  const auto square = std::make_shared<Shape>(std::vector{v, v}, false);
  const BlockTensor x("x", square), first("p", square), second("q", square);
  const Table table{first("ab") = x("ba"), x("ab") = first("ab"), second("ab") = x("ba"),
                    x("ab") = second("ab")};
  const Machine machine{.ranks = 4, .memory = GiB};
  const Arrangement arrangement({{table}, {x}}, machine);
  BOOST_TEST(arrangement.place(first).offset == arrangement.place(second).offset);
  BOOST_TEST(arrangement.panels.offset == 2 * 64 * 64 * 8 / 4);
}
