#include "client/cli/chain_file.h"

#include <limits>
#include <utility>

#include "client/cli/csv_input.h"
#include "client/cli/option_flags.h"
#include "client/cli/table_reader.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

absl::StatusOr<v1::Right> ParseRight(std::string_view text) {
  const std::string name = PlainName(text);
  if (name == "put" || name == "p") return v1::RIGHT_PUT;
  if (name == "call" || name == "c") return v1::RIGHT_CALL;
  return BadValue(text, "is not put, call, P or C");
}

}  // namespace

absl::StatusOr<ChainFile> ChainFile::Read(const std::string& path, const Arguments& arguments) {
  CsvTable::RequiredColumns required = {
      {"right"}, {"strike"}, {"expiry"}, {"exercise_count", "exercise_dates"}};
  if (!arguments.Has("--volatility") && !arguments.Has("--volatility_curve")) {
    required.push_back({"volatility", "market_price"});
  }
  KTD_ASSIGN_OR_RETURN(TableReader tables, TableReader::Create(arguments));
  KTD_ASSIGN_OR_RETURN(CsvTable table, tables.Read(path, {"chain", required}));
  KTD_RETURN_IF_ERROR(tables.CheckChoicesUsed());
  ChainFile file(std::move(table));
  CsvSource& source = file.source_;
  for (const auto& [name, column] :
       {std::pair("right", &file.right_), std::pair("strike", &file.strike_),
        std::pair("expiry", &file.expiry_), std::pair("exercise_count", &file.exercise_count_),
        std::pair("exercise_dates", &file.exercise_dates_),
        std::pair("volatility", &file.volatility_),
        std::pair("market_price", &file.market_price_)}) {
    const absl::StatusOr<std::optional<size_t>> found = source.table.FindColumn(name);
    KTD_RETURN_IF_ERROR(InFile(path, found.status()));
    *column = *found;
  }
  for (const auto& column : {file.strike_, file.expiry_, file.volatility_, file.market_price_}) {
    if (column) source.number_columns.push_back(*column);
  }
  source.decimal = ChooseDecimalMark(arguments, source.table, source.number_columns);
  file.notation_ = {source.decimal,
                    arguments.Choice<DateOrder>("--date_order").value_or(DateOrder::kUnknown)};
  return file;
}

absl::Status ChainFile::ReadRow(size_t row, v1::PriceChainRequest::Row& message) const {
  KTD_RETURN_IF_ERROR(AtRow(source_.table, row, source_.table.CheckWidth(row)));
  KTD_RETURN_IF_ERROR(ReadContract(row, *message.mutable_contract()));
  return ReadQuote(row, message);
}

absl::Status ChainFile::ReadContract(size_t row, v1::Contract& contract) const {
  const CsvTable& table = source_.table;
  KTD_ASSIGN_OR_RETURN(const v1::Right right, ReadCell(table, row, *right_, ParseRight));
  contract.set_right(right);
  KTD_ASSIGN_OR_RETURN(const double strike,
                       ReadCell(table, row, *strike_, ParseAmount, notation_.decimal));
  contract.set_strike(strike);
  KTD_ASSIGN_OR_RETURN(YearsOrDate expiry, ReadCell(table, row, *expiry_, ParseTime, notation_));
  SetTime(std::move(expiry), *contract.mutable_expiry());

  if (IsFilled(row, exercise_count_) == IsFilled(row, exercise_dates_)) {
    return AtRow(
        table, row,
        absl::InvalidArgumentError("fill exactly one of exercise_count and exercise_dates"));
  }
  if (IsFilled(row, exercise_count_)) {
    KTD_ASSIGN_OR_RETURN(const uint64_t count,
                         ReadCell(table, row, *exercise_count_, ParseCount, notation_.decimal,
                                  std::numeric_limits<uint32_t>::max()));
    contract.set_exercise_count(count);
    return absl::OkStatus();
  }
  KTD_ASSIGN_OR_RETURN(std::vector<YearsOrDate> times,
                       ReadCell(table, row, *exercise_dates_, ParseTimes, notation_));
  contract.mutable_exercise_times()->Reserve(static_cast<int>(times.size()));
  for (YearsOrDate& time : times) SetTime(std::move(time), *contract.add_exercise_times());
  return absl::OkStatus();
}

absl::Status ChainFile::ReadQuote(size_t row, v1::PriceChainRequest::Row& message) const {
  const CsvTable& table = source_.table;
  if (IsFilled(row, volatility_)) {
    if (IsFilled(row, market_price_)) {
      return AtRow(table, row,
                   absl::InvalidArgumentError("fill volatility or market_price, not both"));
    }
    KTD_ASSIGN_OR_RETURN(const double volatility,
                         ReadCell(table, row, *volatility_, ParseNumber, notation_.decimal));
    message.set_volatility(volatility);
  } else if (IsFilled(row, market_price_)) {
    KTD_ASSIGN_OR_RETURN(const double price,
                         ReadCell(table, row, *market_price_, ParseAmount, notation_.decimal));
    message.set_market_price(price);
  }
  return absl::OkStatus();
}

}  // namespace kerneltd::cli
