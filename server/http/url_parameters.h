#ifndef SERVER_HTTP_URL_PARAMETERS_H_
#define SERVER_HTTP_URL_PARAMETERS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kerneltd {

// The name=value pairs of a URL's query. Each is taken once, so that one which no route asked for
// is refused rather than ignored.
class UrlParameters {
 public:
  // A plus sign stays one: tokens, exponents and time zones have them, and no value has a space.
  static absl::StatusOr<UrlParameters> Parse(absl::string_view query);

  // These return nothing if the parameter is absent.
  std::optional<std::string> Text(absl::string_view name);
  absl::StatusOr<std::optional<uint32_t>> Index(absl::string_view name);
  absl::StatusOr<std::optional<double>> Number(absl::string_view name);
  // Separated by commas.
  absl::StatusOr<std::vector<double>> Numbers(absl::string_view name);

  // INVALID_ARGUMENT if a parameter has not been taken.
  absl::Status CheckAllTaken() const;

 private:
  std::map<std::string, std::string> values_;
  std::vector<std::string> asked_for_;
};

}  // namespace kerneltd

#endif  // SERVER_HTTP_URL_PARAMETERS_H_
