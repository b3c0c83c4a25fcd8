#include "backend/task_work.hpp"

#include <cassert>

namespace tercet {
namespace {

/// For each of a form's orders, the first that arranges `triple` in the same way.
template <class Order>
std::array<int, 6> first_equal_orders(const Triple& triple, Form form, Order order) {
  std::array<int, 6> first{};
  for (int n = 0; n < order_count(form); ++n) {
    while (arranged(triple, order(form, first[n])) != arranged(triple, order(form, n))) ++first[n];
  }
  return first;
}

}  // namespace

Triple BandTriples::at(Index n) const {
  assert(n < count());
  int i = 0;
  int j = 0;
  while (task_count(i + 1) <= n) ++i;
  for (n -= task_count(i); n > j; n -= j) ++j;
  return {i, j, static_cast<int>(n)};
}

TaskWork::TaskWork(const Offsets& offsets)
    : offsets_(offsets),
      layout_(offsets.layout()),
      method_(layout_.method()),
      orders_(order_count(method_.form)),
      origins_(std::size_t{6} * 6 * method_.occupied.count()) {
  gemms_.reserve((origins_.size() + 1) * method_.channels() * method_.planes());
}

void TaskWork::set(const PlacedTask& task, const Triple& bands) {
  task_ = &task;
  tiles_ = {task.task.a, task.task.b, task.task.c};
  bands_ = bands;
  label_ = method_.law.add(layout_.label(tiles_[0], tiles_[1]),
                           method_.virtuals[layout_.tiles[tiles_[2]].space].label);
  same_v_ = first_equal_orders(tiles_, method_.form, virtual_order);
  same_o_ = first_equal_orders(bands_, method_.form, occupied_order);

  subtask_.cubes = {{}, tiles_[0] == tiles_[1], tiles_[1] == tiles_[2]};
  subtask_.pair = task.pair;
  for (int n = 0; n < 3; ++n) {
    subtask_.cubes.extent[n] = static_cast<int>(layout_.width(tiles_[n])) / layout_.packing.granule;
    subtask_.first_virtual[n] = static_cast<int>(layout_.tiles[tiles_[n]].first);
    subtask_.pair_count[n] = static_cast<int>(
        layout_.pair_count(layout_.label(tiles_[(n + 1) % 3], tiles_[(n + 2) % 3])));
  }

  gemms_.clear();
  subtask_.plane_size = 0;
  lacks_terms_ = false;
  for (int v = 0; v < orders_; ++v) {
    for (int o = 0; o < orders_; ++o) {
      if (same_v_[v] != v || same_o_[o] != o) continue;
      for (int k_space = 0; k_space < method_.occupied.count(); ++k_space) add_gemms(v, o, k_space);
    }
  }
  if (lacks_terms_) add_zeros();
  place_products();
}

void TaskWork::add_gemms(int v, int o, int k_space) {
  const auto [p, q, r] = arranged(tiles_, virtual_order(method_.form, v));
  const auto [i_band, j_band, k_band] = arranged(bands_, occupied_order(method_.form, o));
  const Label pair_sum = method_.law.subtract(label_, method_.occupied[k_space].label);
  const Matrix left = offsets_.left_matrix(p, pair_sum, i_band, j_band);
  const Matrix right = offsets_.right_block(q, r, k_space).matrix(k_band);
  assert(left.depth == right.depth);
  origin(v, o, k_space) = no_product;
  if (left.lines == 0 || right.lines == 0) return;
  lacks_terms_ = lacks_terms_ || left.depth == 0;
  if (left.depth == 0) return;

  const Index bytes = layout_.packing.element_bytes;
  const int planes = method_.planes();
  const Index left_depth = left.depth * layout_.left_planes();
  origin(v, o, k_space) = subtask_.plane_size;
  for (int channel = 0; channel < method_.channels(); ++channel) {
    for (int plane = 0; plane < planes; ++plane) {
      const Index first_kappa = (planes - 1 - plane) * left.depth;
      const Index first =
          left.first + layout_.packing.in_left(0, first_kappa, left.lines, left_depth);
      gemms_.push_back({right.lines, left.lines, right.depth * planes, left_depth,
                        task_->right[channel][v] + right.first * bytes,
                        task_->left[channel][v] + first * bytes, subtask_.plane_size});
    }
  }
  subtask_.plane_size += right.lines * left.lines;
}

void TaskWork::add_zeros() {
  const Index granule = layout_.packing.granule;
  zeros_ = subtask_.plane_size;
  gemms_.insert(gemms_.end(), static_cast<std::size_t>(method_.channels()) * method_.planes(),
                {granule * granule, granule, 0, 0, 0, 0, zeros_});
  subtask_.plane_size += granule * granule * granule;
}

/// Now that the size of a plane is known, moves each product into its own.
void TaskWork::place_products() {
  const int planes = method_.channels() * method_.planes();
  const Index bytes = layout_.packing.element_bytes;
  assert(real(planes * subtask_.plane_size * bytes) <= layout_.product_bytes());
  for (Index n = 0; n < std::ssize(gemms_); ++n) {
    gemms_[n].product = (n % planes * subtask_.plane_size + gemms_[n].product) * bytes;
  }
}

Triple TaskWork::spaces_with(int i_space, int j_space) const {
  const Spaces& occupied = method_.occupied;
  const Label pair_sum = method_.law.add(occupied[i_space].label, occupied[j_space].label);
  return {i_space, j_space, occupied.find(method_.law.subtract(label_, pair_sum))};
}

bool TaskWork::set_strip(int i_space, int j_space) {
  const Triple spaces = spaces_with(i_space, j_space);
  if (spaces[2] == Spaces::none) return false;
  subtask_.occupied = {{}, i_space == j_space, false};
  subtask_.lift = {method_.is_antisymmetric() && i_space == j_space ? 1 : 0, 0, 0};
  for (int n = 0; n < 3; ++n) {
    subtask_.occupied.extent[n] =
        static_cast<int>(method_.occupied[spaces[n]].size) - subtask_.lift[n];
    subtask_.first_occupied[n] = static_cast<int>(method_.occupied[spaces[n]].first);
  }
  for (int n = 0; n < orders_; ++n) set_singles(n, spaces);
  return subtask_.occupied.extent[0] > 0;
}

bool TaskWork::set_subtask(int i_space, int j_space) {
  const Spaces& occupied = method_.occupied;
  const Triple spaces = spaces_with(i_space, j_space);
  if (spaces[2] == Spaces::none) return false;
  const auto fall = [&](int n) {
    return offsets_.rank_of_tile(spaces[n], bands_[n]) -
           offsets_.rank_of_tile(spaces[n + 1], bands_[n + 1]);
  };
  if (fall(0) < 0 || fall(1) < 0) return false;

  // x > y > z of n orbitals is x − 2 ≥ y − 1 ≥ z of n − 2.
  subtask_.occupied = {{}, fall(0) == 0, fall(1) == 0};
  const int first_two = method_.is_antisymmetric() && fall(0) == 0 ? 1 : 0;
  const int last_two = method_.is_antisymmetric() && fall(1) == 0 ? 1 : 0;
  subtask_.lift = {first_two * (1 + last_two), last_two, 0};
  const Triple shortening{subtask_.lift[0], first_two + last_two, last_two * (1 + first_two)};
  std::array<Orbital, 3> firsts;
  for (int n = 0; n < 3; ++n) {
    const Tiling& tiling = layout_.occupied[spaces[n]];
    subtask_.occupied.extent[n] = static_cast<int>(tiling.extent(bands_[n])) - shortening[n];
    if (subtask_.occupied.extent[n] <= 0) return false;
    firsts[n] = {spaces[n], tiling.begin(bands_[n]), bands_[n], 0};
    subtask_.first_occupied[n] = static_cast<int>(occupied[spaces[n]].first + firsts[n].in_space);
  }
  for (int n = 0; n < orders_; ++n) {
    set_terms(n, firsts);
    set_singles(n, spaces);
  }
  return true;
}

void TaskWork::set_terms(int n, const std::array<Orbital, 3>& firsts) {
  const Index granule = layout_.packing.granule;
  const auto extent = [&](const Orbital& x) {
    return static_cast<std::uint32_t>(layout_.occupied[x.space].extent(x.tile));
  };
  for (int v = 0; v < orders_; ++v) {
    const int o = product_of_term(method_.form, n, v);
    const auto [p, q, r] = arranged({0, 1, 2}, virtual_order(method_.form, v));
    const auto [i, j, k] = arranged({0, 1, 2}, occupied_order(method_.form, o));
    const Index first = origin(same_v_[v], same_o_[o], firsts[k].space);
    Term& term = subtask_.terms[n][v] = {};
    term.origin =
        static_cast<std::uint32_t>((first == no_product ? zeros_ : first) / granule / granule);
    if (first == no_product) continue;

    // Rows run over the patches of (q,r), then k; columns over p, then the pairs (i,j).
    const Triple& cubes = subtask_.cubes.extent;
    term.per_cube[q] = 1;
    term.per_cube[r] = cubes[q];
    term.per_orbital[k] = cubes[q] * cubes[r];
    term.stride = term.per_orbital[k] * extent(firsts[k]);
    term.per_cube[p] = term.stride * granule;
    const std::uint32_t per_pair = term.per_cube[p] * cubes[p];
    term.origin += per_pair * offsets_.first_pair(firsts[i], firsts[j]);
    term.per_orbital[i] = per_pair;
    term.per_orbital[j] =
        per_pair * (offsets_.is_triangle(firsts[i], firsts[j]) ? 1 : extent(firsts[i]));
  }
}

void TaskWork::set_singles(int n, const Triple& spaces) {
  const Spaces& occupied = method_.occupied;
  for (int p = 0; p < 3; ++p) {
    const auto [i, j, k] = singles_places(method_.form, n, p);
    subtask_.singles[n][p] = {};
    if (occupied[spaces[i]].label != method_.virtuals[layout_.tiles[tiles_[p]].space].label)
      continue;
    const Space& j_space = occupied[spaces[j]];
    const Index origin = offsets_.first_of_spaces(spaces[j], spaces[k]) - j_space.first -
                         j_space.size * occupied[spaces[k]].first;
    subtask_.singles[n][p] = {static_cast<int>(origin), 1, static_cast<int>(j_space.size)};
  }
}

}  // namespace tercet
