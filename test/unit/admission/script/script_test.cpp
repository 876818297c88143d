#include "admission/script/script.h"

#include <catch2/catch.hpp>
#include <string>
#include <utility>
#include <vector>

#include "admission/script/limits.h"
#include "admission/script/pattern_cost.h"

namespace allot {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

// The script's result, or else why it has none.
std::string outcome(const std::string& script, const std::string& object = "{}") {
  const ReadObjects read = [](std::string_view kind, std::optional<std::string_view> name) {
    using Found = std::vector<std::string_view>;
    if (kind != "Size") return std::optional<Found>();
    return std::optional(!name ? Found{R"({"a":1})", R"({"a":2})"} : name == "one" ? Found{R"({"a":1})"} : Found{});
  };
  const ScriptRun run = run_script(script, object, read);
  return run.failure.value_or(run.result);
}

}  // namespace

TEST_CASE("values pass between JSON and Lua") {
  const std::string object = R"({"a":[1,2.5,"x",true,{}],"b":{"c":{}}})";
  CHECK(outcome("return object", object) == object);
  for (const auto& [script, expected] :
       Rows{{"return {object.a.b.c == nil, #object.a, 6 / 2}", "[true,0,3]"},
            {"for _ in ipairs(object.a) do error() end for _ in pairs(object.a) do error() end return {1}", "[1]"},
            {"return {1, nil, false, {}, 2, [9] = 3}", "[1,2,3]"},
            {"return {b = 1, a = false}", R"({"b":1})"},
            {"return {allot.amount('1Ki'), allot.amount('250m'), allot.amount(2), allot.amount(nil)}", "[1024,0.25,2]"},
            {"return {allot.read('Size', 'one').a, allot.read('Size', 'two'), #allot.list('Size')}", "[1,2]"},
            {"return allot.keys({b = 1, a = 1})", R"(["a","b"])"},
            {"return allot.merge({a = {b = 1, c = 1}, l = {1, 2}}, {a = {c = 2}, l = {3}})",
             R"({"a":{"b":1,"c":2},"l":[3]})"},
            {"return allot.merge({containers = {{name = 'a', x = 1}}}, {containers = {{name = 'b'}, {name = 'a', y = "
             "2}}})",
             R"({"containers":[{"name":"a","x":1,"y":2},{"name":"b"}]})"},
            {"local t = {} for w in ('a b'):gmatch('%a+') do table.insert(t, 1, w:upper()) end return t",
             R"(["B","A"])"},
            {"return {(('  padded name  '):match('^%s*(.-)%s*$'))}", R"(["padded name"])"},
            {"return {1, a = 2}", "its result has a table with both a list and names"},
            {"return {0 / 0}", "its result holds a number that is not finite"},
            {"return {type}", "its result holds a function"},
            {"error({})", "it raises an error that is not a string"},
            {"error('a\\nb', 0)", "a\\nb"}}) {
    INFO(script);
    CHECK(outcome(script) == expected);
  }
}

TEST_CASE("a script has nothing that reaches outside it, catches errors or escapes the count") {
  CHECK(outcome("return allot.keys(_ENV)") ==
        R"(["allot","assert","error","ipairs","math","next","object","pairs","select","string","table","tonumber",)"
        R"("tostring","type"])");
  CHECK(outcome("return {string.dump, string.pack, ('').unpack, table.move, math.random, 1}") == "[1]");
  // Nor does a run leave anything for the next.
  CHECK(outcome("left, string.len = 1, nil return {1}") == "[1]");
  CHECK(outcome("return {left, ('ab'):len()}") == "[2]");
}

TEST_CASE("a script that would not end is stopped by a cap") {
  const std::string steps = "it takes more than 500000 steps";
  const std::string memory = "it takes more than 16 MiB of memory";
  const std::string string = "it makes a string of more than 16 KiB";
  const std::string letters = "local s = ('a'):rep(200) ";
  for (const auto& [script, cap] :
       Rows{{"while true do end", steps},
            {"::again:: goto again", steps},
            {"local function f() return f() end f()", steps},
            {"local function f() return 1 + f() end f()", "it takes more than"},
            {"local function f() ('a'):gsub('a', f) end f()", "C stack overflow"},
            {"local s, t = ('a'):rep(16000), {} while true do t[#t + 1] = s .. #t end", memory},
            {"local s = 'a' while true do s = s .. s end", string},
            {"return {('a'):rep(1 << 40)}", steps},
            {"return {(''):rep(math.maxinteger)}", steps},
            {"return {('a'):rep(9000):rep(9000)}", memory},
            {letters + "s:find('a*a*a*a*a*a*a*a*b')", steps},
            {letters + "s:match(('a?'):rep(100) .. s)", steps},
            {letters + "s:gsub('.-.-.-.-b', '')", steps},
            {letters + "s:gmatch('^.-.-.-.-b')()", steps},
            {"local s = ('a'):rep(16000) s:find(s:sub(8000) .. 'b', 1, true)", steps},
            {"local t = {} for i = 40, 0, -1 do t[1 << i] = 1 end while true do table.insert(t, 1, 1) end", steps},
            {"table.unpack({}, 1, 1 << 40)", "too many results"},
            {"local t = {('a'):rep(9000):byte(1, -1)} while true do table.sort(t) end", "it takes more than"},
            {"local function f(...) while true do select(1, ...) end end f(table.unpack({}, 1, 100000))",
             "it takes more than"},
            {"while true do allot.list('Size') end", "it reads other objects more than 16 times"},
            {"local t = {} t[1] = t return t", "its result is nested too deeply, or holds itself"},
            {"local t = {1} for i = 1, 60 do t = {t, t} end return t", "its result is larger than 256 KiB"}}) {
    INFO(script);
    CHECK_THAT(outcome(script), Catch::Contains(cap));
  }
  const std::string deep = std::string(script_limits::depth + 2, '[') + std::string(script_limits::depth + 2, ']');
  CHECK(outcome("return {}", deep) == "the object is nested too deeply");
}

TEST_CASE("a pattern costs more for each repetition, and not for what only looks like one") {
  const auto ways = [](std::string_view pattern, bool anchored) {
    return worst_comparisons(pattern, 10, anchored) / static_cast<double>(pattern.size() + 1);
  };
  CHECK(ways("abc", true) == Approx(1));
  CHECK(ways("abc", false) == Approx(11));
  CHECK(ways("a*b+", true) == Approx(66));
  CHECK(ways("a?b?", true) == Approx(4));
  CHECK(ways("%-[a-z*][]+][^]-][%]?]", true) == Approx(1));
  CHECK(ways("%b[]a*", true) == Approx(11 * 11));
  CHECK(ways("(a)%1", true) == Approx(11));
}

}  // namespace allot
