#ifndef CLIENT_CSV_COLUMN_NAMER_H_
#define CLIENT_CSV_COLUMN_NAMER_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace kerneltd::cli {

// What the user has said of one column.
struct ColumnChoice {
  std::string heading;
  // Our name for it. Empty if it is to be passed over.
  std::string name;
};

// Gives each column of a table the name that readers know it by. Immutable.
class ColumnNamer {
 public:
  // Leaves every heading as it is.
  ColumnNamer() = default;
  // `kind` is a section of usual_names.txt. A kind that has none has no usual names.
  explicit ColumnNamer(std::string_view kind, std::vector<ColumnChoice> choices = {});

  // Returns a name for each heading: the user's choice; else ours, if no other heading is a better
  // one for it; else the heading itself, or nothing if another column has taken that name.
  std::vector<std::string> Name(std::span<const std::string> headings) const;

  // Whether a column of this name would change the answer, and cannot be honoured.
  bool IsRefused(std::string_view name) const;

  // Our names for this kind of table.
  const std::vector<std::string>& ours() const { return ours_; }

 private:
  struct Spelling {
    // Into `ours_`.
    size_t name = 0;
    // The lowest is the best.
    size_t rank = 0;
  };

  void AddSpellings(std::string_view name, std::vector<std::string_view> headings);

  std::vector<ColumnChoice> choices_;
  std::vector<std::string> ours_;
  // By HeadingKey.
  std::unordered_multimap<std::string, Spelling> spellings_;
  std::vector<std::string> refused_;
};

// The same for "Strike Price", "strikePrice" and "[STRIKE_PRICE]".
std::string HeadingKey(std::string_view heading);

}  // namespace kerneltd::cli

#endif  // CLIENT_CSV_COLUMN_NAMER_H_
