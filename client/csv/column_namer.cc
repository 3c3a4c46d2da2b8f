#include "client/csv/column_namer.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "client/csv/text.h"
#include "client/csv/usual_names.h"

namespace kerneltd::cli {
namespace {

// The words of one section of usual_names.txt.
std::vector<std::string_view> SectionWords(std::string_view kind) {
  std::vector<std::string_view> words;
  bool inside = false;
  for (const std::string_view line : SplitAtAny(kUsualNames, "\n")) {
    if (line.starts_with('[')) {
      inside = line.substr(1, line.size() - 2) == kind;
    } else if (inside && !line.starts_with('#')) {
      std::ranges::copy(SplitAtAny(line, " "), std::back_inserter(words));
    }
  }
  return words;
}

}  // namespace

ColumnNamer::ColumnNamer(std::string_view kind, std::vector<ColumnChoice> choices)
    : choices_(std::move(choices)) {
  const std::vector<std::string_view> words = SectionWords(kind);
  for (auto first = words.begin(); first != words.end();) {
    const auto last =
        std::find_if(first + 1, words.end(), [](auto word) { return word.ends_with(':'); });
    if (*first == "refused:") {
      std::transform(first + 1, last, std::back_inserter(refused_), HeadingKey);
    } else {
      AddSpellings(first->substr(0, first->size() - 1), {first + 1, last});
    }
    first = last;
  }
}

void ColumnNamer::AddSpellings(std::string_view name, std::vector<std::string_view> headings) {
  if (std::ranges::count(headings, name) == 0) headings.insert(headings.begin(), name);
  static const auto& units = *new std::vector(SectionWords("units"));
  for (const std::string_view heading : headings) {
    const std::string key = HeadingKey(heading);
    spellings_.emplace(key, Spelling{ours_.size(), spellings_.size()});
    for (const std::string_view unit : units) {
      spellings_.emplace(key + std::string(unit), Spelling{ours_.size(), spellings_.size()});
    }
  }
  ours_.emplace_back(name);
}

std::vector<std::string> ColumnNamer::Name(std::span<const std::string> headings) const {
  std::vector<std::string> keys;
  std::ranges::transform(headings, std::back_inserter(keys), HeadingKey);
  std::vector<std::optional<std::string>> given(headings.size());
  // The key of each name that has been given, and of the heading that won it.
  std::unordered_map<std::string, std::string> winners;
  for (const ColumnChoice& choice : choices_) {
    const std::string key = HeadingKey(choice.heading);
    const bool exact = std::ranges::count(headings, choice.heading) > 0;
    for (size_t column = 0; column < headings.size(); ++column) {
      if (exact ? headings[column] != choice.heading : keys[column] != key) continue;
      given[column] = choice.name;
      if (!choice.name.empty()) winners.emplace(HeadingKey(choice.name), "");
    }
  }

  std::vector<std::tuple<size_t, size_t, size_t>> claims;
  for (size_t column = 0; column < headings.size(); ++column) {
    for (auto [usual, end] = spellings_.equal_range(keys[column]); usual != end; ++usual) {
      claims.emplace_back(usual->second.rank, usual->second.name, column);
    }
  }
  std::ranges::sort(claims);
  for (const auto& [rank, name, column] : claims) {
    if (given[column]) continue;
    // Twins both get the name, so that the reader refuses them rather than pick one.
    const auto winner = winners.emplace(HeadingKey(ours_[name]), keys[column]).first;
    if (winner->second == keys[column]) given[column] = ours_[name];
  }

  std::vector<std::string> names;
  names.reserve(headings.size());
  for (size_t column = 0; column < headings.size(); ++column) {
    names.push_back(given[column].value_or(winners.contains(keys[column]) ? "" : headings[column]));
  }
  return names;
}

bool ColumnNamer::IsRefused(std::string_view name) const {
  std::string key = HeadingKey(name);
  std::erase(key, '%');
  return std::ranges::any_of(refused_, [&](std::string_view word) {
    return RemovePrefix(word, "*") ? key.find(word) != std::string::npos : key == word;
  });
}

std::string HeadingKey(std::string_view heading) {
  // Not the delimiters: a line that was split at the wrong one must not pass for the header.
  constexpr std::string_view kPunctuation = " _-./()[]$\r\n";
  std::string key;
  while (!heading.empty()) {
    if (RemovePrefix(heading, "\u00a0")) continue;
    if (kPunctuation.find(heading.front()) == std::string_view::npos) {
      key += absl::ascii_tolower(heading.front());
    }
    heading.remove_prefix(1);
  }
  return key;
}

}  // namespace kerneltd::cli
