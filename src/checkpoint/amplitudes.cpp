#include "checkpoint/amplitudes.hpp"

#include <algorithm>
#include <cmath>

#include "input/shape.hpp"

namespace tercet {
namespace {

using namespace checkpoint;
using State = AmplitudeCheckpointer::State;

constexpr Word magic = 0x4343544543524554U;  // "TERCETCC"
constexpr Word version = 1;
constexpr Word no_more_pieces = ~Word{0};
constexpr Index largest_piece = Index{1} << 27;  // Elements. Those that tercet writes are far less.

constexpr Word low_flag = 1;
constexpr Word guess_flag = 2;

/// Without the bits of the orbital energies, which another number of threads can change. The
/// signature stands for them.
Word digest_of_sizes(Subject subject) {
  subject.job.orbital_fingerprint = 0;
  return digest(subject);
}

void put_header(Writer& out, const Subject& subject, const State& state) {
  const Iteration& last = state.last;
  const Word flags =
      (last.precision == Precision::mixed ? low_flag : 0) | (state.has_guess ? guess_flag : 0);
  for (const Word word :
       {magic, version, digest_of_sizes(subject), static_cast<Word>(last.number), flags}) {
    out.put(word);
  }
  for (const double value : {last.energy, last.change, last.residual, state.shift})
    out.put_real(value);
  for (const double value : state.signature) out.put_real(value);
  out.seal();
}

State get_header(Reader& in, const Subject& subject) {
  if (in.get() != magic) {
    throw InputError("is damaged or is some other file: it does not begin with TERCETCC");
  }
  if (const Word found = in.get(); found != version) {
    throw InputError(
        fmt::format("is of format version {}, and this tercet reads version {}", found, version));
  }
  const Word job = in.get();
  State state;
  state.last.number = bounded("iteration", in.get(), 0, Index{1} << 62);
  const Word flags = in.get();
  state.last.precision = (flags & low_flag) != 0 ? Precision::mixed : Precision::fp64;
  state.has_guess = (flags & guess_flag) != 0;
  for (double* value : {&state.last.energy, &state.last.change, &state.last.residual, &state.shift})
    *value = in.get_real();
  for (double& value : state.signature) value = in.get_real();
  in.check_seal("header");
  if (job == digest_of_sizes(subject)) return state;
  throw InputError("is of another input: its sizes differ");
}

/// Some amplitudes: the tensor, the four lengths and the four lists of orbitals; then the values.
struct Piece {
  std::vector<Index> numbers;
  std::vector<double> values;

  /// Leaves no numbers at the end of the file.
  void get(Reader& in, std::span<const Tensor> known, const Sizes& sizes, Index planes) {
    numbers.clear();
    const Word number = in.get();
    if (number == no_more_pieces) return in.check_seal("end");
    const auto tensor = std::ranges::find(known, number, [](Tensor x) { return Word(x); });
    if (tensor == known.end()) damaged("it has a piece of the unknown tensor {}", number);
    const Axes all = extents(*tensor, sizes);
    Box box;
    for (std::size_t axis = 0; axis < all.size(); ++axis)
      box.extent[axis] = bounded("length of a piece", in.get(), 1, all[axis]);
    bounded("size of a piece", box.size(), 1, largest_piece);
    numbers = {Index(number), box.extent[0], box.extent[1], box.extent[2], box.extent[3]};
    for (std::size_t axis = 0; axis < all.size(); ++axis) {
      for (Index n = 0; n < box.extent[axis]; ++n)
        numbers.push_back(
            bounded("orbital", in.get(), n > 0 ? numbers.back() + 1 : 0, all[axis] - 1));
    }
    values.resize(box.size() * planes);
    for (double& value : values) value = in.get_real();
    in.check_seal("amplitudes");
  }

  static void put(Writer& out, const Slab& slab) {
    out.put(static_cast<Word>(slab.tensor));
    for (const Index length : lengths_of(slab.indices)) out.put(length);
    for (const std::span<const Index> list : slab.indices) {
      for (const Index orbital : list) out.put(orbital);
    }
    for (const double value : slab.values) out.put_real(value);
    out.seal();
  }

  [[nodiscard]] Slab slab(const TensorInfo& info) const {
    Slab slab{Tensor(numbers[0]), &info, {}, values};
    std::span<const Index> rest = std::span(numbers).subspan(1 + slab.indices.size());
    for (std::size_t axis = 0; axis < slab.indices.size(); rest = rest.subspan(numbers[++axis]))
      slab.indices[axis] = rest.first(numbers[1 + axis]);
    return slab;
  }
};

}  // namespace

AmplitudeCheckpointer::AmplitudeCheckpointer(const Options& options, const Subject& subject,
                                             const Communicator& comm, const Warn& warn)
    : subject_(subject), comm_(comm), is_enabled_(checkpoint::is_enabled(options)) {
  if (!is_enabled_) return;
  saver_.warn = warn;
  saver_.interval = options.checkpoint_seconds;
  comm.together(resuming, [&] {
    if (comm.is_root()) open(options);
  });
  on_root([&] {
    if (holder_.empty()) return;
    stream_ = File(holder_).open();
    saved_ = get_header(in_, subject_);
  });
  comm.broadcast(std::as_writable_bytes(std::span(&saved_, 1)), 0, resuming);
  comm.broadcast(holder_, 0, resuming);
}

void AmplitudeCheckpointer::open(const Options& options) {
  const auto iterations = [&](const File& file) -> std::optional<double> {
    try {
      std::ifstream stream = file.open();
      Reader in(stream);
      return real(get_header(in, subject_).last.number);
    } catch (const InputError&) {
      return {};
    }
  };
  const std::string path =
      options.checkpoint_path.empty() ? "" : options.checkpoint_path + subject_.ending();
  Claim claimed = claim(path, subject_, true, iterations, saver_.warn);
  saver_.file = std::move(claimed.own);
  const std::optional<File>& best = claimed.locked ? claimed.locked : saver_.file;
  if (best && best->exists()) holder_ = best->name();
}

void AmplitudeCheckpointer::on_root(const std::function<void()>& work) const {
  comm_.together(resuming, [&] {
    try {
      if (comm_.is_root()) work();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  });
}

void AmplitudeCheckpointer::refuse(std::string_view phrase) const {
  throw InputError(about(holder_, phrase).append(remedy));
}

std::optional<State> AmplitudeCheckpointer::restore(const Sizes& sizes, const Visit& take) {
  const TensorInfo info{holder_, subject_.job.is_complex};
  using enum Tensor;
  const std::vector known =
      blocks_of(subject_.is_lambda() ? std::array{l1, l2} : std::array{t1, t2}, sizes.reference);
  for (Piece piece; saved_;) {
    on_root([&] { piece.get(in_, known, sizes, planes_of(info)); });
    comm_.broadcast(piece.numbers, resuming);
    if (piece.numbers.empty()) break;
    comm_.broadcast(piece.values, resuming);
    comm_.together(resuming, [&] { take(piece.slab(info)); });
  }
  stream_ = {};
  return saved_;
}

void AmplitudeCheckpointer::save(const State& state,
                                 const std::function<void(const Visit&)>& show) {
  const bool is_saved = saver_.save([&](const Sink& sink) {
    if (!sink) return show([](const Slab&) {});
    Writer out(sink);
    put_header(out, subject_, state);
    show([&](const Slab& slab) { Piece::put(out, slab); });
    out.put(no_more_pieces);
    out.seal();
  });
  if (is_saved) holder_ = saver_.file.value().name();
}

}  // namespace tercet
