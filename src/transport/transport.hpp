#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "device/device.hpp"
#include "tercet/options.hpp"

namespace tercet {

/// Bytes to or from another rank. They lie in the device's memory or, to be sent, in memory from
/// `Device::allocate_host`.
struct Message {
  int peer;
  std::byte* data;
  Index bytes;
};

/// What one rank sends and receives at once. Between two ranks, order alone pairs the messages.
struct Exchange {
  std::vector<Message> sends;
  std::vector<Message> receives;
};

/// Moves slices between ranks, one exchange at a time. Failures and deadlines throw
/// CommunicationError.
class Transport {
 public:
  Transport() = default;
  virtual ~Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;

  /// Makes the connections between all pairs of ranks, so that no later exchange pays for them.
  /// `spare` is device memory, here and below: a MiB of zeros on a GPU. Collective.
  virtual void warm_up(std::span<std::byte> spare) = 0;

  virtual void start(const Exchange& exchange) = 0;
  /// Advances the exchange, if there is one, without waiting.
  virtual void poll() = 0;
  virtual void finish() = 0;
  /// Gives up an unfinished exchange, so that its memory can be freed. Nothing may follow it.
  virtual void abandon() noexcept = 0;

  /// Adds `values`, in host memory, over all ranks in place. Collective.
  virtual void sum(std::span<double> values, std::span<std::byte> spare) = 0;

  /// Ends a run that went well, in agreement with the other ranks. Collective.
  virtual void close() {}
};

/// Settles `automatic`, or throws InputError on all ranks, with the remedy, if `choice` cannot
/// work.
TransportChoice choose_transport(TransportChoice choice, const Device& device,
                                 const Communicator& comm);

/// "mpi", "cuda-mpi" or "nccl".
std::string transport_name(TransportChoice choice);

/// Opens what `choose_transport` returned. `device` and `comm` must outlive it. Collective.
std::unique_ptr<Transport> open_transport(TransportChoice choice, Device& device,
                                          const Communicator& comm);

/// An open transport that is ready for the first exchange.
struct Connection {
  TransportChoice choice = TransportChoice::mpi;
  Buffer spare;  ///< Before the transport, which must let go of it first.
  std::unique_ptr<Transport> transport;
};

using TransportOpener = std::function<decltype(open_transport)>;

/// Opens `chosen`. If that is NCCL, was not asked for by name and fails to start, all ranks warn
/// and take MPI. Collective.
Connection connect(TransportChoice chosen, bool is_automatic, Device& device,
                   const Communicator& comm, const std::function<void(const std::string&)>& warn,
                   const TransportOpener& open = open_transport);

}  // namespace tercet
