#ifndef CLIENT_CLI_TABLES_TABLE_READER_H_
#define CLIENT_CLI_TABLES_TABLE_READER_H_

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/csv/csv_table.h"

namespace kerneltd::cli {

// What a reader expects of a table.
struct TableKind {
  // A section of client/csv/usual_names.txt.
  std::string_view section;
  CsvTable::RequiredColumns required;
  // Whether --column may give names besides those of the section and of `required`.
  bool takes_any_name = false;
  // Rearranges the table before its columns are checked.
  void (*reshape)(CsvTable& table, const ColumnNamer& namer) = nullptr;
  // Whether a file of just two columns may have any headings, or none.
  bool may_go_by_position = false;
};

// --column, --ignore, --decimal and --date_order, for every command that reads tables.
std::vector<Flag> TableFlags();

// Reads the tables of one command. Each --column and --ignore holds for all those that it fits.
class TableReader {
 public:
  static absl::StatusOr<TableReader> Create(const Arguments& arguments);

  // The path "-" is standard input. Refuses a filled column that the section refuses.
  absl::StatusOr<CsvTable> Read(const std::string& path, const TableKind& kind);

  // For when every table has been read: refuses a --column or an --ignore that fitted none.
  absl::Status CheckChoicesUsed() const;

 private:
  std::vector<ColumnChoice> choices_;
  // An error if some flag has no use unless a table is read.
  absl::Status without_table_;
  // Of the tables read so far.
  std::vector<std::string> headings_;
  std::set<std::string> names_;
  // The headings of the choices that fitted.
  std::set<std::string> used_;
};

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_TABLES_TABLE_READER_H_
