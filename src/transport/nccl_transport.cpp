#include <nccl.h>

#include <algorithm>

#include "backend/cuda/runtime.hpp"
#include "transport/implementations.hpp"

namespace tercet {
namespace {

using cuda::check;

constexpr std::string_view starting = "the start of NCCL";
constexpr std::string_view exchanging = "the exchange of slices over NCCL";
constexpr std::string_view summing = "the sum of the energies over NCCL";
constexpr std::string_view closing = "the end of NCCL";

/// All NCCL work goes on the default stream. The communicator is non-blocking, as only such a one
/// can be aborted safely; so each call is followed by `settle`.
class NcclTransport final : public Transport {
 public:
  explicit NcclTransport(const Communicator& comm) : comm_(comm) {
    ncclUniqueId id{};
    comm.together(starting, [&] {
      if (comm.is_root()) verify(ncclGetUniqueId(&id), starting);
    });
    comm.broadcast(std::as_writable_bytes(std::span(&id, 1)), 0, starting);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclComm_t nccl = nullptr;
    const ncclResult_t status =
        ncclCommInitRankConfig(&nccl, comm.size(), id, comm.rank(), &config);
    nccl_.reset(nccl);
    settle(status, starting);
  }

  /// Each pair of ranks connects on first use, and so does the all-reduce.
  void warm_up(std::span<std::byte> scratch) override {
    constexpr int peers_at_once = 16;
    const Index bytes = std::ssize(scratch) / (peers_at_once + 1);
    const int ranks = comm_.size();
    for (int first = 1; first < ranks; first += peers_at_once) {
      Exchange exchange;
      for (int shift = first; shift < std::min(ranks, first + peers_at_once); ++shift) {
        std::byte* inbox = scratch.data() + (shift - first + 1) * bytes;
        exchange.sends.push_back({(comm_.rank() + shift) % ranks, scratch.data(), bytes});
        exchange.receives.push_back({(comm_.rank() - shift + ranks) % ranks, inbox, bytes});
      }
      start(exchange);
      finish();
    }
    // A short sum and a long one may take different routes.
    std::vector<double> zeros(scratch.size() / sizeof(double));
    sum({zeros.data(), 1}, scratch);
    sum(zeros, scratch);
  }

  void start(const Exchange& exchange) override {
    if (exchange.sends.empty() && exchange.receives.empty()) return;
    is_busy_ = true;
    ncclResult_t status = ncclGroupStart();
    // The group must be closed whatever happens in it.
    const auto note = [&](ncclResult_t next) { status = is_good(status) ? next : status; };
    for (const Message& send : exchange.sends) {
      note(ncclSend(send.data, send.bytes, ncclChar, send.peer, nccl_.get(), nullptr));
    }
    for (const Message& receive : exchange.receives) {
      note(ncclRecv(receive.data, receive.bytes, ncclChar, receive.peer, nccl_.get(), nullptr));
    }
    note(ncclGroupEnd());
    settle(status, exchanging);
  }

  void poll() override {
    if (is_busy_) state(exchanging);
  }

  void finish() override {
    if (is_busy_) drain(exchanging);
  }

  void abandon() noexcept override {
    if (is_busy_) nccl_.reset();
  }

  void sum(std::span<double> values, std::span<std::byte> scratch) override {
    const std::size_t at_once = scratch.size() / sizeof(double);
    for (std::size_t done = 0; done < values.size(); done += at_once) {
      const std::span part = values.subspan(done, std::min(at_once, values.size() - done));
      check(cudaMemcpy(scratch.data(), part.data(), part.size_bytes(), cudaMemcpyHostToDevice));
      is_busy_ = true;
      settle(ncclAllReduce(scratch.data(), scratch.data(), part.size(), ncclDouble, ncclSum,
                           nccl_.get(), nullptr),
             summing);
      drain(summing);
      check(cudaMemcpy(part.data(), scratch.data(), part.size_bytes(), cudaMemcpyDeviceToHost));
    }
  }

  void close() override {
    settle(ncclCommFinalize(nccl_.get()), closing);
    verify(ncclCommDestroy(nccl_.release()), closing);
  }

 private:
  static bool is_good(ncclResult_t status) {
    return status == ncclSuccess || status == ncclInProgress;
  }

  void verify(ncclResult_t status, std::string_view what) const {
    if (is_good(status)) return;
    const std::string detail = ncclGetLastError(nccl_.get());
    comm_.fail(what, std::string(ncclGetErrorString(status)) +
                         (detail.empty() ? "" : ": " + detail) +
                         "; NCCL_DEBUG=WARN tells more, and --transport mpi does without NCCL");
  }

  /// Throws if NCCL has failed in the background.
  ncclResult_t state(std::string_view what) const {
    comm_.progress();
    ncclResult_t status = ncclSuccess;
    verify(ncclCommGetAsyncError(nccl_.get(), &status), what);
    verify(status, what);
    return status;
  }

  /// Waits until a call has been enqueued.
  void settle(ncclResult_t status, std::string_view what) const {
    verify(status, what);
    comm_.await(what, [&] { return state(what) == ncclSuccess; });
  }

  /// Waits until it has run.
  void drain(std::string_view what) {
    comm_.await(what, [&] { return state(what) == ncclSuccess && cuda::is_idle(nullptr); });
    is_busy_ = false;
  }

  const Communicator& comm_;
  cuda::Owner<ncclComm_t, ncclCommAbort> nccl_;  ///< Aborted, unless `close` has ended it.
  bool is_busy_ = false;
};

}  // namespace

bool built_with_nccl() { return true; }

std::unique_ptr<Transport> open_nccl(const Communicator& comm) {
  return std::make_unique<NcclTransport>(comm);
}

}  // namespace tercet
