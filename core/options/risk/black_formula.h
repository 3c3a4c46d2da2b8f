#ifndef CORE_OPTIONS_RISK_BLACK_FORMULA_H_
#define CORE_OPTIONS_RISK_BLACK_FORMULA_H_

namespace kerneltd {

// Black's formula for an option out of the money, as a share of the most that it can be worth: the
// lesser of the forward and the strike. With the distance k between those two in log price, and the
// deviation v of the log price, the share is Phi(v / 2 - k / v) - exp(k) Phi(-v / 2 - k / v).
double BlackShare(double deviation, double distance);

// Its inverse. A share outside (0, 1) is taken as just inside.
double BlackDeviation(double share, double distance);

}  // namespace kerneltd

#endif  // CORE_OPTIONS_RISK_BLACK_FORMULA_H_
