#include "slices/loader.hpp"

#include <algorithm>
#include <cmath>

#include "input/box_walk.hpp"
#include "input/slabs.hpp"
#include "slices/router.hpp"
#include "slices/scatter.hpp"

namespace tercet {
namespace {

using Op = Communicator::Op;

/// A round of slabs becomes about this many packets, or 24 MB, which bounds the load's memory.
constexpr Index packets_per_round = Index{1} << 19;
/// Each slab also has tables of its own.
constexpr std::size_t slabs_per_round = 1024;
/// Of a slab that is placed with no packets.
constexpr Index values_per_slab = Index{1} << 21;
/// Packed blocks that are smaller on average are not worth a GPU's launches.
constexpr Index least_block = Index{1} << 15;

/// The slabs of one rank's share of a tensor, one after the other.
class SlabQueue {
 public:
  SlabQueue(const Parts& parts, bool row_major, Index most, int rank, int ranks)
      : parts_(parts),
        row_major_(row_major),
        most_(std::min(most, ceil_div(parts.elements(), ranks))),
        begin_(bound(rank, ranks)),
        end_(bound(rank + 1, ranks)),
        next_part_(begin_ < end_ ? parts.number_at(begin_) : parts.count()),
        next_offset_(begin_ < end_ ? parts.at(next_part_).offset : 0) {
    advance();
  }

  [[nodiscard]] bool is_empty() const { return slab_ == end_slab_; }
  [[nodiscard]] const Part& part() const { return part_; }
  [[nodiscard]] Box box() const { return slabs_->at(slab_); }
  void pop() {
    ++slab_;
    advance();
  }

 private:
  [[nodiscard]] Index bound(Index rank, Index ranks) const {
    return parts_.elements() / ranks * rank + std::min(rank, parts_.elements() % ranks);
  }

  void advance() {
    while (is_empty() && next_part_ < parts_.count()) {
      part_ = parts_.at(next_part_++, next_offset_);
      if (part_.offset >= end_) return;
      const Box whole{{}, lengths_of(part_.indices)};
      next_offset_ += whole.size();
      if (whole.size() == 0) continue;
      slabs_.emplace(whole.extent, row_major_, most_);
      // Two ranks agree on the slab at which one ends and the other begins.
      const auto slab_at = [&](Index element) {
        const double share =
            std::clamp(real(element - part_.offset) / real(whole.size()), 0.0, 1.0);
        return static_cast<Index>(std::round(share * real(slabs_->count())));
      };
      slab_ = slab_at(begin_);
      end_slab_ = slab_at(end_);
    }
  }

  const Parts& parts_;
  bool row_major_;
  Index most_;
  Index begin_;  ///< The share, in elements.
  Index end_;
  Index next_part_;
  Index next_offset_;
  Part part_;
  std::optional<Slabs> slabs_;
  Index slab_ = 0;
  Index end_slab_ = 0;
};

class Loader {
 public:
  Loader(Source& source, const checks::OrbitalInput& input, const LoadRequest& request,
         const Destination& to, const Communicator& comm)
      : source_(source),
        labels_(input.labels),
        request_(request),
        method_(to.plan.layout.method()),
        to_(to),
        comm_(comm),
        router_(to.plan, request.wanted),
        scatter_(to, comm),
        on_device_(to.device) {
    const std::optional t2 = source.find(blocks_of(Tensor::t2, source.sizes().reference).front());
    if (request.inspects && !(t2 && t2->own_parts))
      inspector_.emplace(source, input, method_.has_labels(), comm);
  }

  /// Nothing if it was stopped.
  std::optional<checks::Digest> load(Tensor tensor) {
    const std::optional<TensorInfo> info = source_.find(tensor);
    if (!info) return checks::Digest{};  // It has no elements.
    const Parts parts = Parts::of(source_, tensor, labels_);
    checks::Digester digester(tensor, *info, source_.sizes());
    const bool places = comm_.reduced(Op::min, Index{can_place(*info, parts)}, loading) != 0;
    passes::Walker& walker = places ? on_device_ : on_host_;
    const bool inspects = inspector_ && !info->own_parts;
    const auto check = [&](const Slab& slab) {
      digester.add(slab, walker);
      if (inspects) inspector_->take(slab, walker);
    };
    const bool is_whole =
        places ? read_all(tensor, *info, parts, check) : read_share(tensor, *info, parts, check);
    comm_.together(loading, [&] {
      walker.wait();
      scatter_.finish();
    });
    if (!is_whole) return {};
    checks::Digest digest = digester.merge(comm_);
    if (inspects) inspector_->finish(tensor, digest, walker);
    if (info->own_parts) digest.fingerprint = 0;  // Its rounding differs between machines.
    return digest;
  }

  [[nodiscard]] Index bytes_sent() const { return scatter_.bytes_sent(); }
  [[nodiscard]] checks::Findings findings() {
    return inspector_ ? inspector_->findings() : checks::Findings{};
  }

 private:
  using Check = std::function<void(const Slab&)>;

  /// Whether this rank had best do without packets.
  [[nodiscard]] bool can_place(const TensorInfo& info, const Parts& parts) const {
    if (info.own_parts && comm_.size() > 1) return false;
    const bool is_worth_uploads =
        to_.plan.is_in_one_pool() && parts.elements() >= least_block * (parts.count() - 1);
    const bool pays = on_device_.is_gpu() && (info.on_device || is_worth_uploads);
    return request_.places.value_or(pays) && to_.memory.scratch == nullptr;
  }

  /// Every rank reads every slab on its device and places what it owns. They check them in turn.
  bool read_all(Tensor tensor, const TensorInfo& info, const Parts& parts, const Check& check) {
    SlabQueue queue(parts, info.row_major, values_per_slab / planes_of(info), 0, 1);
    for (Index n = 0; has_more(queue); ++n) {
      if (request_.should_stop()) return false;
      comm_.together(loading, [&] {
        if (queue.is_empty()) return;
        const Slab slab =
            on_device_.read(source_, tensor, info, queue.part(), queue.box(), room_on_device_);
        if (n % comm_.size() == comm_.rank()) check(slab);
        place(slab);
        queue.pop();
      });
    }
    return true;
  }

  /// Collective.
  [[nodiscard]] bool has_more(const SlabQueue& queue) const {
    return comm_.reduced(Op::max, Index{queue.is_empty() ? 0 : 1}, loading) > 0;
  }

  /// Stores what this rank owns of a slab in the device's memory.
  void place(const Slab& slab) {
    for (const Use& use : uses_of(slab.tensor, method_)) {
      const auto pass =
          router_.placement(slab, use, scale_of(slab.tensor), to_.memory, comm_.rank(), on_device_);
      if (pass) placed_.add(on_device_, slab, *pass);
    }
  }

  /// Each rank reads and checks its share on the host, and sends the pieces to their owners.
  bool read_share(Tensor tensor, const TensorInfo& info, const Parts& parts, const Check& check) {
    const Axes shape = extents(tensor, source_.sizes());
    const Index line = info.row_major ? shape[index_count(tensor) - 1] : shape[0];
    // A complex element goes to three planes of L.
    const Index most = packets_per_round * std::max<Index>(1, router_.packet_length(line)) /
                       (info.is_complex ? 3 : 1);
    const int readers = info.own_parts ? 1 : comm_.size();
    SlabQueue queue(parts, info.row_major, most, comm_.rank() % readers, readers);
    while (has_more(queue)) {
      if (request_.should_stop()) return false;
      std::vector<Slab> round;  // One slab, or as many small blocks as are worth one.
      comm_.together(loading, [&] {
        rooms_.resize(1);
        for (Index room = most; !queue.is_empty() && round.size() < slabs_per_round; queue.pop()) {
          room -= queue.box().size();
          if (room < 0 && !round.empty()) return;
          round.push_back(on_host_.read(source_, tensor, info, queue.part(), queue.box(),
                                        round.empty() ? rooms_.front() : rooms_.emplace_back()));
          check(round.back());
        }
      });
      send(tensor, round);
    }
    return true;
  }

  /// Collective. The slabs lie on the host.
  void send(Tensor tensor, std::span<const Slab> slabs) {
    for (const Use& use : uses_of(tensor, method_)) {
      comm_.together(loading, [&] {
        router_.route(slabs, use, scale_of(tensor), scatter_.lists());
        scatter_.pack();
      });
      scatter_.deliver();
    }
  }

  [[nodiscard]] double scale_of(Tensor tensor) const {
    if (role_of(tensor) == Tensor::vertex) return 1;
    return is_amplitude(tensor) ? request_.scales.amplitudes : request_.scales.integrals;
  }

  Source& source_;
  const Labels& labels_;
  const LoadRequest& request_;
  const Method& method_;
  const Destination& to_;
  const Communicator& comm_;
  Router router_;
  Scatter scatter_;
  std::optional<checks::Inspector> inspector_;
  passes::Walker on_host_;
  passes::Walker on_device_;
  std::vector<passes::Room> rooms_{1};
  passes::Room room_on_device_;
  passes::Sums<passes::Placement::Result> placed_;
};

}  // namespace

Loaded load(Source& source, const checks::OrbitalInput& input, const LoadRequest& request,
            const Destination& to, const Communicator& comm) {
  const Method& method = to.plan.layout.method();
  Loader loader(source, input, request, to, comm);
  const auto is_vertex = [](Tensor tensor) { return role_of(tensor) == Tensor::vertex; };
  std::vector<Tensor> tensors = tensors_to_load(method);
  // The vertex's fingerprint then shows a change that the integrals made from it may have seen.
  if (!request.inspects)
    std::stable_partition(tensors.begin(), tensors.end(), std::not_fn(is_vertex));

  Loaded loaded;
  for (const Tensor tensor : tensors) {
    const std::optional<checks::Digest> digest = loader.load(tensor);
    loaded.bytes_sent = loader.bytes_sent();
    if (!digest) return loaded;
    // What BLAS has rounded would differ between machines.
    if (!method.from_vertex() || !is_integral(tensor)) loaded.fingerprint += digest->fingerprint;
    if (is_vertex(tensor)) continue;
    double& largest = is_amplitude(tensor) ? loaded.largest_amplitude : loaded.largest_integral;
    largest = std::max(largest, digest->largest);
  }
  loaded.findings = loader.findings();
  loaded.is_whole = true;
  return loaded;
}

}  // namespace tercet
