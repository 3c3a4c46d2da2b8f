#ifndef CLIENT_CLI_ARGUMENTS_H_
#define CLIENT_CLI_ARGUMENTS_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "client/csv/times.h"

namespace kerneltd::cli {

// A flag of a command, or one of its positional arguments.
struct Flag {
  enum class Type {
    kSwitch,
    kText,
    kNumber,
    // Whole numbers of 32 and 64 bits.
    kCount,
    kLargeCount,
    kTime,
    kChoice,
    // Lists have commas between their items, and their flags may be repeated.
    kNumbers,
    kTexts,
    kTimes,
    kChoices,
    // Items are TIME:VALUE, or one file's name; "none" is an empty list.
    kPoints,
  };

  // "--name" for a flag, "NAME" for a required argument and "[NAME]" for an optional one.
  std::string name;
  Type type = Type::kText;
  std::string help;
  // For kChoice and kChoices: the words allowed, each with the number that it stands for.
  std::map<std::string, int> choices;
  // The environment variable that supplies it, if any.
  std::string variable;
  NumberParser parse_number = ParseAmount;
};

// Returns `flag`, letting it take 5% for 0.05.
inline Flag WithPercent(Flag flag) {
  flag.parse_number = ParseNumber;
  return flag;
}

struct Point {
  YearsOrDate time;
  double value = 0;
};
using PointOrFile = std::variant<Point, std::string>;

// The values given for a command's flags, each already read as its flag's type.
//
// Accessors take a flag's declared name, and must fit its type.
class Arguments {
 public:
  // What was typed for each flag, an entry for each time that it was given.
  using Words = std::map<std::string, std::vector<std::string>, std::less<>>;

  // INVALID_ARGUMENT names the flag whose value cannot be read.
  static absl::StatusOr<Arguments> Read(std::span<const Flag> flags, const Words& words);

  bool Has(const std::string& name) const { return !values_.at(name).empty(); }
  // Empty if it was not given.
  std::string Text(const std::string& name) const { return One<std::string>(name).value_or(""); }
  std::optional<double> Number(const std::string& name) const { return One<double>(name); }
  std::optional<uint64_t> Count(const std::string& name) const { return One<uint64_t>(name); }
  std::optional<YearsOrDate> Time(const std::string& name) const { return One<YearsOrDate>(name); }
  template <typename Enum>
  std::optional<Enum> Choice(const std::string& name) const {
    const std::optional<int> number = One<int>(name);
    return number ? std::optional(static_cast<Enum>(*number)) : std::nullopt;
  }

  // INVALID_ARGUMENT, "<flag> <reason>", if any of `names` was given.
  absl::Status RefuseAny(std::initializer_list<const char*> names, const char* reason) const;

  // One list for each time that the flag was given. `T` is the type of its items.
  template <typename T>
  std::vector<std::vector<T>> Lists(const std::string& name) const {
    std::vector<std::vector<T>> lists;
    for (const std::vector<Value>& values : values_.at(name)) {
      std::vector<T>& list = lists.emplace_back();
      for (const Value& value : values) list.push_back(std::get<T>(value));
    }
    return lists;
  }
  // The same, joined.
  template <typename T>
  std::vector<T> List(const std::string& name) const {
    std::vector<T> joined;
    for (const std::vector<T>& list : Lists<T>(name)) {
      joined.insert(joined.end(), list.begin(), list.end());
    }
    return joined;
  }

 private:
  using Value = std::variant<std::string, double, uint64_t, int, YearsOrDate, PointOrFile>;

  static absl::StatusOr<Value> ReadItem(const Flag& flag, std::string_view text);
  static absl::StatusOr<std::vector<Value>> ReadItems(const Flag& flag, std::string_view text);

  template <typename T>
  std::optional<T> One(const std::string& name) const {
    if (!Has(name)) return std::nullopt;
    return std::get<T>(values_.at(name).front().front());
  }

  std::map<std::string, std::vector<std::vector<Value>>> values_;
};

inline bool IsList(Flag::Type type) { return type >= Flag::Type::kNumbers; }

// The flag's choices, with `separator` between them.
std::string ListChoices(const Flag& flag, const char* separator);

}  // namespace kerneltd::cli

#endif  // CLIENT_CLI_ARGUMENTS_H_
