#ifndef CORE_MDP_LIFETIME_H_
#define CORE_MDP_LIFETIME_H_

namespace kerneltd {

// The most steps that an undiscounted process may be expected to last. Solvers value one that never
// ends as lasting far longer, so a value above this many rewards is taken to be infinite.
inline constexpr double kLongestLife = 1e8;

// Stands in for the steps of a process with little or no discount, where only their order matters.
inline constexpr double kUsualLife = 1000;

}  // namespace kerneltd

#endif  // CORE_MDP_LIFETIME_H_
