#ifndef CORE_MARKOV_LATTICE_QUADRATURE_QUADRATURE_PLAN_H_
#define CORE_MARKOV_LATTICE_QUADRATURE_QUADRATURE_PLAN_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/formula/fine_structure.h"
#include "core/formula/program.h"
#include "core/markov/lattice/analysis/formulas.h"

namespace kerneltd::lattice {

// A formula of a stage's draw and of some of the columns that reach the stage.
struct DrawFunction {
  // Reads those columns, and then the draw.
  Program program;
  std::vector<size_t> columns;
};

// Draws are taken one after another. Each stage splits every outcome so far by its own draw, and
// passes on only the values that later stages read.
struct Stage {
  enum class Kind {
    // A discrete draw: each of its values.
    kListed,
    // A count whose parameters are formulas: each of its values, given those.
    kCounted,
    // A continuous draw that is only compared or rounded: one point between each two switches.
    kFlat,
    // Any other: Gauss points on panels that end at the switches.
    kPanels,
    // Several continuous draws, too many for a product of panels: Sobol points.
    kSampled,
  };
  struct Cut {
    DrawFunction argument;
    Shape shape;
  };
  // An output whose last draw this is, and that moves with it.
  struct Landing {
    DrawFunction value;
    size_t output = 0;
  };

  Kind kind = Kind::kListed;
  std::vector<size_t> draws;
  // For a count: its operation, and its parameters from the columns that reach the stage. It stands
  // in for its draw.
  Operation count = Operation::kConstant;
  Program parameters;
  std::vector<Cut> cuts;
  // As in FineStructure.
  bool winding = false;
  std::vector<Landing> landings;
  // From the columns that reach the stage, and then its draws, to those that leave it.
  Program program;
};

// How to take the expectation of some formulas given their features.
struct QuadraturePlan {
  // `features` must cut `outputs` off from the state and the action.
  static QuadraturePlan Make(std::span<const NodeId> outputs, std::span<const NodeId> features,
                             Formulas& formulas);

  // From the features to the columns that reach the first stage.
  Program start;
  // The columns that leave the last one are the outputs.
  std::vector<Stage> stages;
  // Whether the outputs read the step.
  bool timed = false;
};

}  // namespace kerneltd::lattice

#endif  // CORE_MARKOV_LATTICE_QUADRATURE_QUADRATURE_PLAN_H_
