#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tensor/schedule.hpp"

namespace tercet::tensor {

/// A dense array in the device's memory, as some elements of a tensor.
struct Window {
  /// For each index and each of its places in the array, the place along the tensor's axis, or −1.
  std::array<std::vector<Index>, 4> places{{{0}, {0}, {0}, {0}}};
  double* data = nullptr;
  std::array<Index, 4> stride{};
  int planes = 1;
  Index plane_stride = 1;
};

/// Runs a program on the ranks' devices. All that can read another rank's blocks is collective.
class Executor {
 public:
  /// A table with its schedule, which is worth keeping if it runs again.
  struct Routine {
    struct Row {
      std::string name;
      std::vector<Schedule::Step> steps;
      Index rounds;  ///< The most steps of any rank, or 0 if nothing moves.
    };
    std::vector<Row> rows;
    double flop = 0;  ///< Of this rank.
  };

  /// `memory` is that of the working tensors, and that of the results. Without a transport, only a
  /// rank's own blocks can be read. All must outlive it.
  Executor(const Arrangement& arrangement, std::array<Memory, 2> memory, Device& device,
           Transport* transport, const Communicator& comm);

  /// With `is_low`, the costly products are in low precision.
  [[nodiscard]] Routine prepare(const Table& table, bool is_low = false);
  /// It may return before the device is done.
  void run(const Routine::Row& row);
  void run(const Routine& routine);
  void run(const Table& table) { run(prepare(table)); }

  /// Re Σ conj(x) y, for two tensors of one Shape object.
  double dot(const BlockTensor& x, const BlockTensor& y);

  /// Takes those of the window's elements that are in stored blocks of this rank, if there are any,
  /// after calling `fill`.
  void write(const BlockTensor& tensor, const Window& window, Effect effect = {},
             const std::function<void()>& fill = {});
  void read(const BlockTensor& tensor, const Window& window, Write write = Write::assign,
            double factor = 1);
  /// Where this rank owns all that the window shows. It does not communicate.
  void read_own(const BlockTensor& tensor, const Window& window) {
    enqueue(steps_to_read(tensor, window, Write::assign, 1).front());
  }
  void clear(const BlockTensor& tensor);
  [[nodiscard]] std::vector<View> own_blocks(const BlockTensor& tensor) const {
    return schedule_.own_blocks(tensor);
  }

 private:
  Routine::Row row_of(std::string name, const std::function<std::vector<Schedule::Step>()>& plan);
  std::vector<Schedule::Step> steps_to_read(const BlockTensor& tensor, const Window& window,
                                            Write write, double factor);
  void enqueue(const Schedule::Step& step);

  const Arrangement& arrangement_;
  Schedule schedule_;
  Device& device_;
  const Communicator& comm_;
  std::optional<Fetcher> fetcher_;
  std::set<std::array<Index, 4>> known_products_;
};

}  // namespace tercet::tensor
