#include "solver/triples_sums.hpp"

#include <algorithm>
#include <numeric>

#include "input/box_walk.hpp"
#include "trace/range.hpp"

namespace tercet::solver {
namespace {

constexpr std::string_view of_triples = "the derivatives of the triples";

/// Moves apart the energies of a space that are closer than `least_gap`, since the derivative by an
/// off-diagonal element of the Fock matrix divides by their difference. That derivative is smooth
/// in them: it changes by about the gap, relatively, and has a rounding error of 1e-18 over the
/// gap. Equal energies keep their mean, and so (T) its value.
void spread(std::vector<double>& eps, const Spaces& spaces) {
  constexpr double least_gap = 1e-7;  // Hartree
  std::vector<std::vector<Index>> members(spaces.count());
  for (Index p = 0; p < spaces.orbitals(); ++p) members[spaces.member(p).space].push_back(p);
  for (std::vector<Index>& order : members) {
    std::ranges::stable_sort(order, {}, [&](Index p) { return eps[p]; });
    std::vector<double> raised;
    for (const Index p : order)
      raised.push_back(raised.empty() ? eps[p] : std::max(eps[p], raised.back() + least_gap));
    double lowered = raised.back() + least_gap;
    for (std::size_t n = order.size(); n-- > 0;) {
      lowered = std::min(eps[order[n]], lowered - least_gap);
      eps[order[n]] = (raised[n] + lowered) / 2;
    }
  }
}

std::vector<Index> stretch(Index first, Index count) {
  std::vector<Index> places(std::max<Index>(count, 0));
  std::iota(places.begin(), places.end(), first);
  return places;
}

}  // namespace

TriplesSums::TriplesSums(const Plan& plan, const Orbitals& orbitals, Context& context)
    : context_(context),
      layout_(plan.layout),
      orbitals_(orbitals),
      pool_(context.take(plan.sum_bytes)) {
  spread(orbitals_.eps_h, method_.occupied);
  spread(orbitals_.eps_p, method_.virtuals);
}

tensor::Program TriplesSums::program(const theory::Indices& x, const theory::Lambda& lambda) {
  const theory::TriplesAdjoint& own = equations_.emplace(x, lambda);
  return {{own.doubles.table, own.pphh.table, own.hhhp.table, own.off_diagonal},
          {own.gaps[0], own.gaps[1]}};
}

void TriplesSums::add_to(Workspace& workspace, const theory::Lambda& lambda) {
  const trace::Range range("adjoint triples");
  const theory::TriplesAdjoint& own = equations_.value();
  add_ranks();
  context_.comm().together(of_triples, [&] {
    write_matrices(workspace, lambda);
    write_vertex(workspace, lambda.d_vertex);
  });
  const auto pass_on = [&](const theory::TriplesAdjoint::Passage& passage, auto fill) {
    context_.comm().together(of_triples,
                             [&] { workspace.clear(passage.from), fill(passage.from); });
    workspace.run(passage.table);
  };
  pass_on(own.doubles, [&](const auto& to) {
    add_left(workspace, Range::virtuals, to);
    add_pairs(workspace, pair_layer_of(Family::right), to);
  });
  pass_on(own.pphh, [&](const auto& to) { add_pairs(workspace, 0, to); });
  pass_on(own.hhhp, [&](const auto& to) { add_left(workspace, Range::occupied, to); });
  workspace.run(own.off_diagonal);
  context_.device().wait();
  pool_ = {};
}

void TriplesSums::add_ranks() {
  if (context_.comm().size() == 1) return;
  std::vector<double> values(std::min(places_.bytes, 32 * MiB) / sizeof(double));
  const std::span room = std::as_writable_bytes(std::span(values));
  for (Index done = 0; done < places_.bytes; done += std::ssize(room)) {
    const Index bytes = std::min(std::ssize(room), places_.bytes - done);
    context_.device().copy(room.data(), memory() + done, bytes);
    context_.comm().reduce(Communicator::Op::sum, std::span(values).first(bytes / sizeof(double)),
                           of_triples);
    context_.device().copy(memory() + done, room.data(), bytes);
  }
}

Index TriplesSums::first_of(Index tile) const {
  const int space = layout_.tiles[tile].space;
  return method_.virtuals[space].first + (tile - layout_.first_tile(space)) * layout_.tile;
}

void TriplesSums::write_matrices(Workspace& workspace, const theory::Lambda& lambda) const {
  std::vector<double> table(layout_.table_bytes() / sizeof(double));
  context_.device().copy(reinterpret_cast<std::byte*>(table.data()), memory(),
                         layout_.table_bytes());
  const OrbitalTable at(layout_);
  const auto hole = [&](Index i) { return theory::place_of(method_.occupied, i); };
  const auto particle = [&](Index a) {
    const Orbital place = offsets_.virtual_orbital(method_.virtuals.member(a));
    return layout_.tiles[place.tile].first + place.local;
  };
  workspace.fill(lambda.d_t.singles("ai"), [&](Index a, Index i) {
    return table[at.coefficient(0, 0, particle(a), hole(i))];
  });
  workspace.fill(lambda.d_fock.vo("ai"), [&](Index a, Index i) {
    return table[at.coefficient(0, 1, particle(a), hole(i))];
  });
  workspace.fill(lambda.d_fock.oo("ij"),
                 [&](Index i, Index j) { return i == j ? table[at.eps_h(hole(i))] : 0; });
  workspace.fill(lambda.d_fock.vv("ab"),
                 [&](Index a, Index b) { return a == b ? table[at.eps_p(particle(a))] : 0; });
  const auto differences = [](const std::vector<double>& eps) {
    return [&eps](Index p, Index q) { return p == q ? 1 : eps[p] - eps[q]; };
  };
  workspace.fill(equations_.value().gaps[0]("ij"), differences(orbitals_.eps_h));
  workspace.fill(equations_.value().gaps[1]("ab"), differences(orbitals_.eps_p));
}

void TriplesSums::write_vertex(Workspace& workspace, const theory::Vertex& to) const {
  for (Index b = 0; b < layout_.tile_count(); ++b) {
    const int set = method_.virtuals[layout_.tiles[b].space].set;
    auto* states = elements_at<double>(memory(), places_.vertex(b));
    for (const auto& [tensor, spaces] :
         {std::pair{&to.vv, &method_.virtuals}, {&to.vo, &method_.occupied}}) {
      const Index count = spaces->size_of_set(set);
      workspace.write(*tensor, {{stretch(0, method_.naux),
                                 stretch(first_of(b), layout_.tiles[b].extent),
                                 stretch(spaces->first_of_set(set), count),
                                 {0}},
                                states,
                                {1, method_.naux, method_.naux * layout_.width(b)}});
      states += method_.naux * layout_.width(b) * count;
    }
  }
}

void TriplesSums::add_left(Workspace& workspace, Range inner, const tensor::BlockTensor& to) const {
  const Spaces& occupied = method_.occupied;
  const Spaces& inners = inner == Range::virtuals ? method_.virtuals : occupied;
  const auto orbitals_of = [&](const Orbital& x) {
    const Tiling& tiling = layout_.occupied[x.space];
    return stretch(occupied[x.space].first + tiling.begin(x.tile), tiling.extent(x.tile));
  };
  const Box all{{}, {occupied.count(), occupied.count(), layout_.bands, layout_.bands}};
  for (Index n = 0; n < all.size() * layout_.tile_count(); ++n) {
    const Index a = n / all.size();
    const auto [i_space, j_space, i_band, j_band] = nth_element_of(all, false, n % all.size());
    const Orbital i{narrow(i_space), 0, i_band, 1};
    const Orbital j{narrow(j_space), 0, j_band, 0};
    const Label sum = method_.law.add(occupied[i.space].label, occupied[j.space].label);
    const Label kappa = method_.law.subtract(sum, method_.virtuals[layout_.tiles[a].space].label);
    if (!offsets_.left_keeps(i, j) || inners.find(kappa) == Spaces::none) continue;

    const Matrix matrix = offsets_.left_matrix(a, sum, i_band, j_band);
    const Index width = layout_.width(a);
    const Index first_kappa = inner == Range::virtuals ? 0 : method_.virtuals.size_of(kappa);
    const std::vector<Index> is = orbitals_of(i);
    tensor::Window window{
        {stretch(first_of(a), layout_.tiles[a].extent), is,
         stretch(inners[inners.find(kappa)].first, inners.size_of(kappa)), orbitals_of(j)},
        elements_at<double>(memory(), places_.left(a)) + matrix.first + first_kappa * matrix.lines +
            offsets_.first_pair(i, j) * width,
        {1, width, matrix.lines, width * std::ssize(is)}};
    if (!offsets_.is_triangle(i, j)) {
      workspace.write(to, window, {Write::add});
      continue;
    }
    window.stride[3] = width;
    for (Index row = 1; row < std::ssize(is); window.data += width * row++) {
      window.places[1] = {is[row]};
      window.places[3] = stretch(is.front(), row);
      workspace.write(to, window, {Write::add});
    }
  }
}

void TriplesSums::add_pairs(Workspace& workspace, int layer, const tensor::BlockTensor& to) const {
  const Index side = layout_.packing.granule;
  const auto patch_of = [&](Index tile, Index first) {
    return stretch(first_of(tile) + first, std::min(side, layout_.tiles[tile].extent - first));
  };
  const auto add_slice = [&](Index b, Index c, int j_space) {
    const Label sum = layout_.label(b, c);
    const Space& j = method_.occupied[j_space];
    const int k_space = method_.occupied.find(method_.law.subtract(sum, j.label));
    if (k_space == Spaces::none) return;
    const Space& k = method_.occupied[k_space];
    const Index area = layout_.area(b, c);
    double* const values =
        elements_at<double>(memory(), places_.pair(b, c)) +
        (layer * layout_.pair_count(sum) + offsets_.first_of_spaces(j_space, k_space)) * area;
    for (Index y = 0; y < layout_.width(c); y += side) {
      for (Index x = 0; x < layout_.width(b); x += side) {
        workspace.write(
            to,
            {{patch_of(b, x), stretch(j.first, j.size), patch_of(c, y), stretch(k.first, k.size)},
             values + layout_.packing.in_patches(x, y, layout_.width(b)),
             {1, area, side, area * j.size}},
            {Write::add});
      }
    }
  };
  for (Index b = 0; b < layout_.tile_count(); ++b) {
    for (Index c = 0; c <= b; ++c) {
      for (int j_space = 0; j_space < method_.occupied.count(); ++j_space) add_slice(b, c, j_space);
    }
  }
}

}  // namespace tercet::solver
