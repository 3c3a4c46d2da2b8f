#ifndef CORE_MDP_NOISE_QUADRATURE_H_
#define CORE_MDP_NOISE_QUADRATURE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/mdp/process.h"
#include "core/sampling/random_stream.h"
#include "core/support/columns.h"

namespace kerneltd {

// Rules for the expectation over one step's normal draws: E[f(Z)] is about sum_k weight_k f(z_k).
// Each is random and unbiased for any f, kinks and jumps included, and its weights sum to 1. Few
// discrete outcomes are enumerated exactly. Immutable.
//
// There are several rules, so that the errors at different states cancel. They cancel best when
// consecutive rules go to similar states.
class NoiseQuadrature {
 public:
  // Rules of about `node_count` nodes, which should be a power of two and at least 8.
  NoiseQuadrature(size_t draw_count, const NoiseStructure& structure, size_t node_count,
                  size_t rule_count, const RandomStream& random);
  NoiseQuadrature(const Process& process, size_t node_count, size_t rule_count,
                  const RandomStream& random)
      : NoiseQuadrature(process.shape().noise_size, process.noise_structure(), node_count,
                        rule_count, random) {}

  // The nodes in each rule.
  size_t size() const { return size_; }
  // Whether it samples nothing, as for a deterministic process.
  bool exact() const { return exact_; }
  // Whether a rule's first node is the noise-free step, there to make the weights sum to 1.
  bool centred() const { return centred_; }

  // A rule repeats a run of this many nodes for each joint outcome or cell that it lists.
  size_t sampled_size() const { return sampled_size_; }

  // The rules are unfinished for these draws until PlaceInCells has had them.
  struct CutDraw {
    // Among the structure's cuts.
    size_t index = 0;
    // Node i is for cell i / stride % cell_count. Zero if the cells are not listed.
    size_t stride = 0;
  };
  std::span<const CutDraw> cut_draws() const { return cut_draws_; }

  // Rules are numbered cyclically.
  std::span<const double> Weights(size_t rule) const;

  // The nodes of `count` rules from `first_rule` on, one rule after the other, with a column per
  // draw. `directions`, unless it has no columns, has a row per rule: a direction, of any length,
  // along which f changes most. The rule is turned to resolve that direction best, and then the
  // draws in order of their parts in it, however small. Rules for states that rank their draws
  // differently then see similar functions, and their errors cancel.
  void Nodes(size_t first_rule, size_t count, const Columns& directions, Columns& normals) const;

 private:
  size_t size_ = 1;
  size_t sampled_size_ = 1;
  std::vector<CutDraw> cut_draws_;
  size_t rule_count_ = 1;
  bool exact_ = true;
  bool centred_ = false;
  // Rule after rule.
  Columns normals_;
  std::vector<double> weights_;
};

}  // namespace kerneltd

#endif  // CORE_MDP_NOISE_QUADRATURE_H_
