#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "client/csv/columns.h"
#include "client/csv/csv_table.h"
#include "client/csv/numbers.h"
#include "client/csv/times.h"
#include "tests/support/status_testing.h"

namespace kerneltd::cli {
namespace {

using ::testing::ElementsAre;
using enum DecimalMark;

auto Refused(const char* text) { return FailsWith(absl::StatusCode::kInvalidArgument, text); }

absl::StatusOr<CsvTable> Parse(const std::string& text) {
  return CsvTable::Parse(text, {{"strike"}, {"market_price", "volatility"}});
}

TEST(CsvTable, FindsTheHeaderWhateverTheDelimiter) {
  for (const std::string text : {
           "strike,market_price\n90,2\n",
           "Puts, \"near\" the strike\r\n\r\n Strike ; Market Price ;;\r\n;;;\r\n90;2;;\r\n",
           "sep=|\rSTRIKE|market-price\r\"90\"|\u00a02\rSTRIKE|market-price",
           "\tstrike\tmarket_price\n\t90\t2",
       }) {
    const CsvTable table = Must(Parse(text));
    ASSERT_EQ(table.rows(), 1) << text;
    EXPECT_EQ(table.cell(0, *Must(table.FindColumn("strike"))), "90") << text;
    EXPECT_EQ(table.cell(0, *Must(table.FindColumn("market_price"))), "2") << text;
  }
}

TEST(CsvTable, PassesOverATitleThatNamesTheColumn) {
  for (const std::string text : {"Spot,100\nRate,5%\n\nspot,book\n90,a", "Spot\nbook;spot\na;90",
                                 "Spot\t100\n\nspot\n90", "kind,spot\nspot,90"}) {
    const CsvTable table = Must(CsvTable::Parse(text, {{"spot"}}));
    ASSERT_EQ(table.rows(), 1) << text;
    EXPECT_EQ(table.cell(0, *Must(table.FindColumn("spot"))), "90") << text;
  }
  EXPECT_EQ(Must(CsvTable::Parse("spot\nn/a\n80\nspot\n90", {{"spot"}})).rows(), 3);
}

TEST(CsvTable, KeepsDecimalCommasInALoneColumn) {
  const auto parse = [](const char* text) { return Must(CsvTable::Parse(text, {{"spot"}})); };
  EXPECT_EQ(parse("Spots, today\nSpot\n100\n95,5\n").cell(1, 0), "95,5");
  EXPECT_THAT(parse("spot,\n95,5\n").CheckWidth(0), Refused("2 cells"));
  EXPECT_THAT(parse("spot\n90,100,110\n").CheckWidth(0), Refused("3 cells"));
}

TEST(CsvTable, CountsLinesAsAnEditorDoes) {
  const CsvTable table =
      Must(Parse("title\r\nstrike,volatility\r\n\r\n1,\"a\r\nb\"\r\n2,2\n\n3,3"));
  EXPECT_THAT((std::vector{table.line(0), table.line(1), table.line(2)}), ElementsAre(4, 6, 8));
}

TEST(CsvTable, NamesWhatIsWrong) {
  EXPECT_THAT(Parse("x\nstrike,vol\n"),
              Refused("line 2: the header lacks these columns: market_price or volatility"));
  EXPECT_THAT(Parse(""), Refused("no header"));
  EXPECT_THAT(Parse("strike,volatility\n1,\"open\n2,3\n4,\"b\"\n"), Refused("line 2: a quote"));
  EXPECT_THAT(Must(Parse("strike,volatility\n1,0,2\n")).CheckWidth(0), Refused("3 cells"));
  EXPECT_THAT(Must(Parse("Strike,STRIKE,volatility")).FindColumn("strike"), Refused("two columns"));
}

TEST(CsvTable, ReadsAPairOfColumnsUnderAnyHeader) {
  const auto parse = [](const char* text) {
    return CsvTable::ParsePairs(text, "time", "rate", ColumnNamer("curves"));
  };
  for (const char* text : {"3M,4%\n1Y,5%", "Curve\nPillar;Level\n3M;4%\n1Y;5,0%"}) {
    const CsvTable table = parse(text).value();
    EXPECT_THAT(table.names(), ElementsAre("time", "rate"));
    EXPECT_EQ(table.cell(0, 0), "3M");
    EXPECT_EQ(table.rows(), 2);
  }
  EXPECT_EQ(parse("3M,n/a\n1Y,5%").value().rows(), 2);
  EXPECT_FALSE(parse("Tenor,Discount Factor\n1Y,0.96").has_value());
}

TEST(ColumnNamer, GivesEachNameToTheBestHeading) {
  const std::vector<std::string> headings = {"Close",    "[LAST]", "Symbol", "optionSymbol",
                                             "Rate (%)", "Level",  "strike", "Note"};
  EXPECT_THAT(ColumnNamer("chain").Name(headings),
              ElementsAre("Close", "last_price", "", "symbol", "rate", "Level", "strike", "Note"));
  EXPECT_THAT(ColumnNamer("chain", {{"level", "strike"}, {"Last", ""}}).Name(headings),
              ElementsAre("last_price", "", "", "symbol", "rate", "strike", "", "Note"));
}

TEST(Numbers, ReadsWhatIsNotInDoubt) {
  const std::pair<const char*, double> cases[] = {
      {"0.2", 0.2},           {"0,2", 0.2},          {"20%", 0.2},           {"12,3 %", 0.123},
      {"2E-1", 0.2},          {"+.5", 0.5},          {"\u22121", -1},        {"(0.25)", -0.25},
      {"$1,234.5", 1234.5},   {"1.234,5 €", 1234.5}, {"1 234,5", 1234.5},    {"1'234.5", 1234.5},
      {"1,234,567", 1234567}, {"0,125", 0.125},      {"1234,567", 1234.567}, {"-$3", -3}};
  for (const auto& [text, value] : cases) {
    EXPECT_EQ(Must(ParseNumber(text, kUnknown)), value) << text;
  }
  for (const char* text : {"nan", "inf", "1e999", "--1", "1.2.3", "1,23.4", "12 34", "0x10", "%"}) {
    EXPECT_THAT(ParseNumber(text, kUnknown), Refused("not a number")) << text;
  }
}

TEST(Numbers, NeverGuessesAtThousands) {
  EXPECT_THAT(ParseNumber("1,234", kLikelyPoint), Refused("ambiguous"));
  EXPECT_THAT(ParseNumber("1.234", kUnknown), Refused("ambiguous"));
  EXPECT_EQ(Must(ParseNumber("1.234", kLikelyPoint)), 1.234);
  EXPECT_EQ(Must(ParseNumber("1,234", kComma)), 1.234);
  EXPECT_EQ(Must(ParseNumber("1,234", kPoint)), 1234);
  EXPECT_EQ(Must(ParseNumber("1.234", kComma)), 1234);
  EXPECT_THAT(ParseNumber("0.2", kComma), Refused("not a number"));

  const size_t columns[] = {0, 1};
  const auto infer = [&](const char* text) { return InferDecimalMark(Must(Parse(text)), columns); };
  EXPECT_EQ(infer("strike;volatility\n1.250;0,2"), kComma);
  EXPECT_EQ(infer("strike;volatility\n1.250;0.2"), kPoint);
  EXPECT_EQ(infer("strike;volatility\n1,250;1,000,000"), kPoint);
  EXPECT_EQ(infer("strike;volatility\n1.250;17.12.2027"), kUnknown);
  EXPECT_EQ(infer("strike;volatility\n1.250;20%"), kUnknown);
  EXPECT_EQ(infer("strike,volatility\n1.250,20%"), kLikelyPoint);
}

TEST(Times, SplitsLists) {
  const auto halves = ElementsAre(YearsOrDate(0.5), YearsOrDate(1.5));
  EXPECT_THAT(Must(ParseTimes("0.5,1.5", {kLikelyPoint})), halves);
  EXPECT_THAT(Must(ParseTimes("0,5 1,5", {kComma})), halves);
  EXPECT_THAT(Must(ParseTimes("0.5; 1.5", {kUnknown})), halves);
  EXPECT_THAT(ParseTimes("1,5", {kUnknown}), Refused("one time or two"));
  const auto dates = ElementsAre(YearsOrDate("2027-06-18"), YearsOrDate("2027-12-17"));
  EXPECT_THAT(Must(ParseTimes("2027-06-18, 2027-12-17", {kComma})), dates);
  EXPECT_THAT(Must(ParseTimes("Jun 18, 2027|17 Dec 2027", {})), dates);
}

TEST(WriteCsv, KeepsFormulasAsText) {
  const CsvSource source{
      Must(Parse("strike;volatility;=note;price\n-1;0,2;@SUM(A1);+A1")), {0, 1}, kComma};
  const Column results[] = {{"price", Column::Numbers{NAN}}, {"error", Column::Texts{"-a,\"b\""}}};
  std::ostringstream out;
  WriteCsv(&source, results, out);
  EXPECT_EQ(out.str(),
            "strike,volatility,'=note,input_price,price,error\n"
            "-1,0.2,'@SUM(A1),'+A1,,\"'-a,\"\"b\"\"\"\n");
}

TEST(WriteCsv, WritesChoicesByNameAndZeroWithoutASign) {
  const Column columns[] = {{"value", Column::Numbers{-0.0, 1e5}},
                            {"again", Column::Numbers{0.5, 1e5}},
                            {"action", Column::Choices{{"=buy"}, {0, -1}}}};
  std::ostringstream out;
  WriteCsv(nullptr, columns, out);
  EXPECT_EQ(out.str(), "value,again,action\n0,0.5,'=buy\n100000,100000,\n");
}

TEST(WriteCsv, IsReadBackExactly) {
  std::mt19937_64 random(7);
  Column::Numbers numbers;
  Column::Texts texts;
  for (int row = 0; row < 20'000; ++row) {
    numbers.push_back(std::ldexp(std::normal_distribution()(random), row % 500 - 250));
    std::string& text = texts.emplace_back("a");
    for (int i = 0; i < 6; ++i) text += ",;\"\n\t b|"[random() % 8];
    text += 'z';
  }
  const Column columns[] = {{"strike", numbers}, {"volatility", texts}};
  std::ostringstream out;
  WriteCsv(nullptr, columns, out);
  const CsvTable table = Must(Parse(out.str()));
  ASSERT_EQ(table.rows(), numbers.size());
  for (size_t row = 0; row < table.rows(); ++row) {
    EXPECT_EQ(Must(ParseNumber(table.cell(row, 0), kLikelyPoint)), numbers[row]);
    EXPECT_EQ(table.cell(row, 1), texts[row]);
  }
}

}  // namespace
}  // namespace kerneltd::cli
