#ifndef CORE_MDP_NOISE_STRUCTURE_H_
#define CORE_MDP_NOISE_STRUCTURE_H_

#include <cstddef>
#include <vector>

namespace kerneltd {

// Where a step's outcome jumps in its normal draws, so that quadrature can be exact there. The
// default says that nothing is known.
struct NoiseStructure {
  // A draw that quadrature should cut into cells, because the outcome jumps between them or some
  // are too rare to be sampled. Process::FindEdges says where they lie.
  struct Cut {
    size_t draw = 0;
    size_t cell_count = 1;
    // Whether nothing but the cell matters, so that a point in each is an exact rule.
    bool flat = false;
  };

  bool IsDiscrete(size_t draw) const {
    return draw < outcome_probabilities.size() && !outcome_probabilities[draw].empty();
  }

  // For a discrete draw, the probabilities of the stretches of the normal draw, in ascending order,
  // that each give one outcome. Empty for a continuous one.
  std::vector<std::vector<double>> outcome_probabilities;
  // At most one for each draw. A cut's edges may depend on any draw but those of later cuts.
  std::vector<Cut> cuts;
  // Whether the outcome is smooth enough between those jumps for a lattice rule.
  bool suits_lattice_rules = false;
};

}  // namespace kerneltd

#endif  // CORE_MDP_NOISE_STRUCTURE_H_
