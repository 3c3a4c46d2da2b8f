#include "client/cli/arguments.h"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/csv/text.h"
#include "core/support/status_macros.h"

namespace kerneltd::cli {
namespace {

template <typename Value, typename T>
absl::StatusOr<Value> As(absl::StatusOr<T> item) {
  if (!item.ok()) return item.status();
  return Value(std::in_place_type<T>, *std::move(item));
}

absl::StatusOr<PointOrFile> ReadPoint(const Flag& flag, std::string_view text) {
  // A timestamp has colons of its own.
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return BadValue(text, "is neither TIME:VALUE nor a file");
  Point point;
  KTD_ASSIGN_OR_RETURN(point.time, ParseTime(text.substr(0, colon), {}));
  KTD_ASSIGN_OR_RETURN(point.value, flag.parse_number(text.substr(colon + 1), DecimalMark::kPoint));
  return point;
}

absl::StatusOr<int> ReadChoice(const Flag& flag, std::string_view text) {
  const auto choice = flag.choices.find(PlainName(text));
  if (choice != flag.choices.end()) return choice->second;
  return BadValue(text, "is not one of " + ListChoices(flag, ", "));
}

}  // namespace

std::string ListChoices(const Flag& flag, const char* separator) {
  return absl::StrJoin(flag.choices, separator,
                       [](std::string* out, const auto& choice) { *out += choice.first; });
}

absl::StatusOr<Arguments> Arguments::Read(std::span<const Flag> flags, const Words& words) {
  Arguments arguments;
  for (const Flag& flag : flags) {
    std::vector<std::vector<Value>>& lists = arguments.values_[flag.name];
    for (const std::string& text : words.at(flag.name)) {
      absl::StatusOr<std::vector<Value>> items = ReadItems(flag, text);
      KTD_RETURN_IF_ERROR(Located(flag.name, items.status()));
      lists.push_back(*std::move(items));
    }
  }
  return arguments;
}

absl::Status Arguments::RefuseAny(std::initializer_list<const char*> names,
                                  const char* reason) const {
  for (const char* name : names) {
    if (Has(name)) return absl::InvalidArgumentError(absl::StrCat(name, " ", reason));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Arguments::Value>> Arguments::ReadItems(const Flag& flag,
                                                                   std::string_view text) {
  std::vector<Value> items;
  if (flag.type == Flag::Type::kPoints && text == "none") return items;
  if (std::error_code absent;
      flag.type == Flag::Type::kPoints && (text == "-" || std::filesystem::exists(text, absent))) {
    return std::vector<Value>{Value(std::in_place_type<PointOrFile>, std::string(text))};
  }
  const std::vector<std::string_view> pieces =
      SplitAtAny(text, flag.type == Flag::Type::kTexts ? "," : ", ");
  if (pieces.empty()) return BadValue("", "");
  if (IsList(flag.type)) {
    // Most likely an unset variable in a script. Dropping it would shift the items after it.
    const size_t commas = std::ranges::count(text, ',');
    if (SplitAtAny(text, ",").size() <= commas) return BadValue(text, "has a blank item");
    for (const std::string_view piece : pieces) {
      KTD_ASSIGN_OR_RETURN(items.emplace_back(), ReadItem(flag, piece));
    }
  } else if (flag.type != Flag::Type::kText && text.find(',') != std::string_view::npos) {
    return BadValue(text, "has a comma; give one value, with a decimal point");
  } else {
    KTD_ASSIGN_OR_RETURN(items.emplace_back(), ReadItem(flag, text));
  }
  return items;
}

absl::StatusOr<Arguments::Value> Arguments::ReadItem(const Flag& flag, std::string_view text) {
  using enum Flag::Type;
  switch (flag.type) {
    case kSwitch:
    case kText:
    case kTexts:
      break;
    case kNumber:
    case kNumbers:
      return As<Value>(flag.parse_number(text, DecimalMark::kPoint));
    case kCount:
      return As<Value>(ParseCount(text, DecimalMark::kPoint, std::numeric_limits<uint32_t>::max()));
    case kLargeCount:
      return As<Value>(ParseCount(text, DecimalMark::kPoint, std::numeric_limits<uint64_t>::max()));
    case kTime:
    case kTimes:
      return As<Value>(ParseTime(text, {}));
    case kChoice:
    case kChoices:
      return As<Value>(ReadChoice(flag, text));
    case kPoints:
      return As<Value>(ReadPoint(flag, text));
  }
  return Value(std::in_place_type<std::string>, text);
}

}  // namespace kerneltd::cli
