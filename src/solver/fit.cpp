#include "solver/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "tercet/error.hpp"
#include "trace/range.hpp"

namespace tercet::solver {
namespace {

constexpr Index bytes_of(Index doubles) { return doubles * Index{sizeof(double)}; }

/// Turns some rows of the fit at a time to a set of orbitals. With T a row's triangle and its
/// diagonal halved, the vertex is cᵀ T c plus the transpose of that.
class Transform {
 public:
  Transform(Device& device, const double* coefficients, Index functions, Index orbitals, Index rows)
      : device_(device), n_(functions), m_(orbitals), rows_(rows) {
    device.copy(c_.get(), reinterpret_cast<const std::byte*>(coefficients), bytes_of(n_ * m_));
  }

  /// `vertex` points at the first of `count` G, of `length` in all.
  void run(const double* packed, Index count, double* vertex, Index length) {
    unpack(packed, count);
    device_.multiply({n_ * count,
                      m_,
                      n_,
                      {triangles_.get(), n_ * rows_},
                      {c_.get(), n_},
                      {halves_.get(), n_ * count}});
    device_.multiply(
        {m_, count * m_, n_, {c_.get(), n_, true}, {halves_.get(), n_}, {turned_.get(), m_}});
    Reorder box{vertex,
                turned_.get(),
                {1, length, length * m_},
                {m_, 1, m_ * count},
                {narrow(count), narrow(m_), narrow(m_), 1}};
    device_.reorder({&box, 1});
    std::swap(box.from_stride[1], box.from_stride[2]);
    box.write = Write::add;
    device_.reorder({&box, 1});
  }

 private:
  void unpack(const double* packed, Index count) {
    std::vector<Reorder> boxes;
    for (Index mu = 0; mu < n_; ++mu) {
      const auto stretch = [&](Index nu, Index extent, double factor) {
        boxes.push_back({elements_at<double>(triangles_.get()) + mu * n_ * rows_ + nu,
                         packed + mu * (mu + 1) / 2 + nu,
                         {1, n_},
                         {1, n_ * (n_ + 1) / 2},
                         {narrow(extent), narrow(count), 1, 1},
                         factor});
      };
      if (mu > 0) stretch(0, mu, 1);
      stretch(mu, 1, 0.5);
    }
    device_.reorder(boxes);
  }

  Device& device_;
  Index n_;
  Index m_;
  Index rows_;
  Buffer c_ = device_.allocate(bytes_of(n_ * m_));
  Buffer triangles_ = device_.allocate(bytes_of(n_ * rows_ * n_));  ///< [ν,G,μ]
  Buffer halves_ = device_.allocate(bytes_of(n_ * rows_ * m_));     ///< [ν,G,q]
  Buffer turned_ = device_.allocate(bytes_of(m_ * rows_ * m_));     ///< [p,G,q]
};

}  // namespace

Buffer Fit::cut(Context& context, const double* coefficients, Index orbitals) {
  constexpr Index most = max_occupied + max_virtual;
  if (length_ < 1 || length_ > max_auxiliary || functions_ < 1 || functions_ > most) {
    throw InputError(
        fmt::format("the fit has {} rows over {} basis functions; expected 1 to {}, and 1 to {}",
                    length_, functions_, max_auxiliary, most));
  }
  if (orbitals < 0 || orbitals > functions_ || (orbitals > 0 && coefficients == nullptr)) {
    throw InputError(fmt::format("expected the coefficients of 0 to {} orbitals, found {} of {}",
                                 functions_, coefficients == nullptr ? "none" : "those", orbitals));
  }
  if (orbitals == 0) return {};
  const trace::Range range("vertex");
  Device& device = context.device();
  const Machine machine = context.machine();
  const Index room = std::min({machine.memory / 8, machine.profile.panel_bytes, 128 * MiB});
  const Index at_once = std::clamp<Index>(room / bytes_of(functions_ * functions_), 1, length_);
  if (opening_ != context.opening()) keep(context, machine.memory / 3, at_once);

  Buffer vertex = device.allocate(bytes_of(length_ * orbitals * orbitals));
  const Buffer passing = device.allocate(kept_rows_ < length_ ? bytes_of(at_once * pairs()) : 0);
  Transform transform(device, coefficients, functions_, orbitals, at_once);
  for (Index first = 0, count = 0; first < length_; first += count) {
    const bool is_kept = first < kept_rows_;
    count = std::min(at_once, (is_kept ? kept_rows_ : length_) - first);
    if (!is_kept) fetch(device, first, count, passing.get());
    transform.run(is_kept ? elements_at<double>(kept_.get()) + first * pairs()
                          : elements_at<double>(passing.get()),
                  count, elements_at<double>(vertex.get()) + first, length_);
  }
  device.wait();
  return vertex;
}

void Fit::keep(Context& context, Index memory, Index at_once) {
  Device& device = context.device();
  kept_.reset();
  kept_rows_ = 0;
  opening_ = 0;
  if (!device.info().is_gpu || context.opening() == 0) return;
  const Index rows = std::min(length_, memory / bytes_of(pairs()));
  kept_ = device.allocate(bytes_of(rows * pairs()));
  for (Index first = 0; first < rows; first += at_once)
    fetch(device, first, std::min(at_once, rows - first), kept_.get() + bytes_of(first * pairs()));
  kept_rows_ = rows;
  opening_ = context.opening();
}

void Fit::fetch(Device& device, Index first, Index count, std::byte* to) const {
  const Box rows{{first, 0, 0, 0}, {count, pairs(), 1, 1}};
  if (!device.info().is_gpu) return read_(rows, elements_at<double>(to));
  const Buffer pinned = device.allocate_host(bytes_of(count * pairs()));
  read_(rows, elements_at<double>(pinned.get()));
  device.upload(to, pinned.get(), bytes_of(count * pairs()));
  device.wait();
}

}  // namespace tercet::solver
