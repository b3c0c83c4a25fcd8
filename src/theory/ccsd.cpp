#include "theory/ccsd.hpp"

namespace tercet::theory {
namespace {

using tensor::joined;

Traits of_doubles(const Indices& x) {
  return x.is_closed_shell() ? Traits{{"bjai"}} : Traits{{"-biaj", "-ajbi"}};
}

/// What the parts of the residual share.
struct Terms {
  const Indices& x;
  Ccsd& ccsd;
  const BlockTensor& t1 = ccsd.t.singles;
  const BlockTensor& t2 = ccsd.t.doubles;
  const BlockTensor& r1 = ccsd.r.singles;
  const BlockTensor& r2 = ccsd.r.doubles;
  const BlockTensor& u = ccsd.u;
  const BlockTensor& y = ccsd.y;
  const double spins = x.spins;

  const DressedVertex dressed{x, ccsd.vertex, t1};
  const Vertex& b = dressed.b;
  const Fock f{x, "f"};  ///< Of the dressed orbitals.
  const BlockTensor g = x.tensor("g", "kcld", {.symmetries = {"ldkc"}, .keeps_spins = true});
  /// The terms of r2 that lack its symmetry, which `symmetrised` gives them.
  const BlockTensor p = x.tensor("p", "aibj");
  const BlockTensor oovv = x.tensor("oovv", "aikc");
  const BlockTensor ring = x.tensor("ring", "aikc");
  const BlockTensor z = x.tensor("z", "Qai");

  [[nodiscard]] Table coulomb(const BlockTensor& vo) const {
    Table rows{r2("aibj") = vo("Qai") * vo("Qbj")};
    if (!x.is_closed_shell()) rows.push_back(r2("aibj") -= vo("Qaj") * vo("Qbi"));
    return rows;
  }

  // clang-format off
  [[nodiscard]] Table energy() const {
    const Table summed = !x.is_closed_shell() ? Table{} : Table{
      u("aibj")  = 2 * t2("aibj"),
      u("aibj") -= t2("ajbi"),
    };
    return joined({summed, {
      y("Qai")          = u("aick") * ccsd.vertex.ov("Qkc"),
      f.ov("kc")        = ccsd.fock.ov("kc"),
      f.ov("kc")       += spins * g("kcld") * t1("dl"),
      f.ov("kc")       -= g("kdlc") * t1("dl"),
      ccsd.field("ai")  = ccsd.fock.vo("ai"),
      ccsd.field("ai") += conj(f.ov("ia")),
    }});
  }

  [[nodiscard]] Table singles() const {
    const Fock& bare = ccsd.fock;
    const BlockTensor density = x.tensor("density", "Q");
    const BlockTensor turned = x.tensor("turned", "ab");
    return {
      density("Q")  = spins * b.ov("Qkc") * t1("ck"),
      turned("ac")  = bare.vv("ac"),
      turned("ac") -= t1("ak") * bare.ov("kc"),
      // The doubles screen the Fock matrix just as t1 does: by way of the vertex's kets.
      z("Qai")      = dressed.xv("Qai"),
      z("Qai")     += y("Qai"),

      r1("ai")      = bare.vo("ai"),
      r1("ai")     += turned("ac") * t1("ci"),
      r1("ai")     -= t1("ak") * bare.oo("ki"),
      r1("ai")     += density("Q") * b.vo("Qai"),
      r1("ai")     -= z("Qak") * b.oo("Qki"),
      r1("ai")     += b.vv("Qad") * y("Qdi"),
      r1("ai")     += u("aick") * f.ov("kc"),

      f.vv("ac")    = turned("ac"),
      f.vv("ac")   += density("Q") * b.vv("Qac"),
      f.vv("ac")   -= z("Qak") * b.ov("Qkc"),
      f.oo("kj")    = bare.oo("kj"),
      f.oo("kj")   += bare.ov("kc") * t1("cj"),
      f.oo("kj")   += density("Q") * b.oo("Qkj"),
      f.oo("kj")   -= dressed.xo("Qkl") * b.oo("Qlj"),
      f.oo("kj")   += b.ov("Qkd") * y("Qdj"),
    };
  }

  /// They begin r2. With (ai|bj) they make up one square.
  [[nodiscard]] Table direct_rings() const {
    const BlockTensor v = x.tensor("v", "Qai");
    return joined({{v("Qai") = b.vo("Qai"), v("Qai") += y("Qai")}, coulomb(v)});
  }

  /// They begin p.
  [[nodiscard]] Table exchange_rings() const {
    if (x.is_closed_shell()) return {
      oovv("aikc")  = b.oo("Qki") * b.vv("Qac"),
      ring("aikc")  = -1 * oovv("aikc"),
      ring("aikc") -= 0.5 * u("aidl") * g("lckd"),
      oovv("aikc") -= 0.5 * t2("aldi") * g("kdlc"),
      p("aibj")     = -0.5 * oovv("aikc") * t2("bkcj"),
      r2("aibj")   += 2 * p("ajbi"),
      r2("aibj")   += 2 * p("biaj"),
      p("aibj")    += 0.5 * ring("aikc") * u("bjck"),
    };
    return {
      ring("aikc")  = -1 * b.oo("Qki") * b.vv("Qac"),
      ring("aikc") -= 0.5 * t2("aidl") * g("lckd"),
      p("aibj")     = ring("aikc") * t2("bjck"),
    };
  }

  [[nodiscard]] Table ladders(Stored stored) const {
    const BlockTensor w = x.tensor("w", "kilj", {{"ljki"}});
    const BlockTensor oooo = x.tensor("oooo", "kilj", {{"ljki"}});
    const Table holes{
      w("kilj")     = g("kcld") * t2("cidj"),
      oooo("kilj")  = b.oo("Qki") * b.oo("Qlj"),
      oooo("kilj") += spins / 2 * w("kilj"),
      r2("aibj")   += t2("akbl") * oooo("kilj"),
      p("aibj")    += spins / 2 * f.vv("ac") * t2("cibj"),
      p("aibj")    -= spins / 2 * t2("aibk") * f.oo("kj"),
    };
    if (stored == Stored::none) {
      const BlockTensor vvvv = x.made("vvvv", "acbd", b.vv("Qac") * b.vv("Qbd"), {.keeps_spins = true});
      return joined({holes, {r2("aibj") += vvvv("acbd") * t2("cidj")}});
    }
    // Integrals that are to last cannot hold t1, whose terms then cost one more ring.
    const Vertex& bare = ccsd.vertex;
    const BlockTensor vvvv = integral("vvvv", "acbd", bare, stored >= Stored::vvvv, {"bdac"}, {"cabd"});
    const BlockTensor vvov = integral("vvov", "ackd", bare, stored == Stored::both, {}, {"cakd"});
    const BlockTensor half = x.tensor("half", "aikj", x.is_closed_shell() ? Traits{} : Traits{{"-ajki"}});
    return joined({holes, {
      r2("aibj")   += vvvv("acbd") * t2("cidj"),
      half("aikj")  = vvov("ackd") * t2("cidj"),
      half("aikj") -= 0.5 * t1("al") * w("likj"),
      p("aibj")    -= spins / 2 * half("aikj") * t1("bk"),
    }});
  }

  [[nodiscard]] Table symmetrised() const {
    const Table swapped = x.is_closed_shell() ? Table{} : Table{
      r2("aibj") -= p("biaj"),
      r2("aibj") -= p("ajbi"),
    };
    return joined({swapped, {
      r2("aibj") += p("aibj"),
      r2("aibj") += p("bjai"),
    }});
  }
  // clang-format on

  /// (pq|rs), with the symmetries that it has always and those that real orbitals add.
  [[nodiscard]] BlockTensor integral(const std::string& name, const std::string& letters,
                                     const Vertex& v, bool is_stored,
                                     std::vector<std::string> symmetries,
                                     const std::vector<std::string>& if_real) const {
    const tensor::Expression value = v(letters[0], letters[1]) * v(letters[2], letters[3]);
    if (!is_stored) return x.made(name, letters, value, {symmetries, true});
    if (x.has_real_orbitals) symmetries.insert(symmetries.end(), if_real.begin(), if_real.end());
    const BlockTensor& tensor = ccsd.kept.emplace_back(x.tensor(name, letters, {symmetries, true}));
    ccsd.integrals.push_back(tensor(letters) = value);
    return tensor;
  }
};

}  // namespace

Amplitudes::Amplitudes(const Indices& x, const std::string& name)
    : singles(x.tensor(name + "1", "ai")), doubles(x.tensor(name + "2", "aibj", of_doubles(x))) {}

Table symmetrised(const Indices& x, const BlockTensor& to, const BlockTensor& from) {
  const double share = x.is_closed_shell() ? 0.5 : 0.25;
  Table rows{to("aibj") = share * from("aibj"), to("aibj") += share * from("bjai")};
  if (x.is_closed_shell()) return rows;
  return joined({rows, {to("aibj") -= share * from("biaj"), to("aibj") -= share * from("ajbi")}});
}

Ccsd::Ccsd(const Indices& x, Stored stored)
    : vertex(x, "B"),
      fock(x, "F"),
      gaps(x.tensor("gaps", "ai", {.is_real = true, .has_all_blocks = true})),
      ones(x.tensor("ones", "ai", {.is_real = true, .has_all_blocks = true})),
      t(x, "t"),
      r(x, "r"),
      u(x.is_closed_shell() ? x.tensor("u", "aibj", of_doubles(x)) : t.doubles),
      field(x.tensor("field", "ai")),
      y(x.tensor("y", "Qai")),
      products{x.spins / 2.0 * conj(field("ai")) * t.singles("ai"),
               x.spins / 2.0 * conj(vertex.vo("Qai")) * y("Qai")},
      kept{vertex.oo, vertex.ov, vertex.vo, vertex.vv, fock.oo,   fock.ov, fock.vo, fock.vv, gaps,
           ones,      t.singles, t.doubles, r.singles, r.doubles, u,       field,   y} {
  const Terms terms{x, *this};
  kept.insert(kept.end(), {terms.g, terms.f.ov});
  integrals = {fock.ov("ia") = conj(fock.vo("ai")),
               terms.g("kcld") = vertex.ov("Qkc") * vertex.ov("Qld")};
  first_order = joined({{r.singles("ai") = fock.vo("ai")}, terms.coulomb(vertex.vo)});
  energy = terms.energy();
  residuals = joined({terms.dressed.table, terms.singles(), terms.direct_rings(),
                      terms.exchange_rings(), terms.ladders(stored), terms.symmetrised()});

  Traits even = of_doubles(x);
  for (std::string& order : even.symmetries) std::erase(order, '-');
  even.is_real = true;
  const BlockTensor d2 = x.tensor("d2", "aibj", even);
  step = {r.singles("ai") /= gaps("ai"), d2("aibj") = gaps("ai") * ones("bj"),
          d2("aibj") += ones("ai") * gaps("bj"), r.doubles("aibj") /= d2("aibj")};
}

}  // namespace tercet::theory
