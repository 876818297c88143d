#include <algorithm>
#include <catch2/catch.hpp>

#include "admission/base/bad_input.h"
#include "scratch_folder.h"
#include "server/system/backoff.h"
#include "server/system/small_file.h"
#include "server/system/subprocess.h"
#include "server/system/terminal.h"

namespace allot {

using namespace std::chrono_literals;

TEST_CASE("a back-off doubles up to its longest step, on top of what the server asked for") {
  Backoff backoff(100ms, 400ms);
  for (const auto step : {100ms, 200ms, 400ms, 400ms}) {
    const auto delay = backoff.next();
    CHECK(delay == std::clamp(delay, step / 2, step));
  }
  backoff.reset();
  const auto delay = backoff.next(2s);
  CHECK(delay == std::clamp(delay, 2050ms, 2100ms));
}

TEST_CASE("a command gets its words as they are, and tells how it ended") {
  using Ending = CommandResult::Ending;
  CHECK(run_command({.words = {"echo", "$HOME; `x` *"}}, 30s, {}).output == "$HOME; `x` *\n");
  CHECK(run_command({.words = {"printenv", "ALLOT_TEST"}, .environment = {{"ALLOT_TEST", "1"}}}, 30s, {}).output ==
        "1\n");
  CHECK(run_command({.words = {"true"}}, 30s, {}).ending == Ending::succeeded);
  CHECK(run_command({.words = {"false"}}, 30s, {}).ending == Ending::failed);
  CHECK(run_command({.words = {"allot-has-no-such-program"}}, 30s, {}).ending == Ending::not_found);
  CHECK(run_command({.words = {"sleep", "60"}}, 20ms, {}).ending == Ending::timed_out);
}

TEST_CASE("a small file is read whole, and a large one is refused") {
  const ScratchFolder folder;
  CHECK(read_small_file(folder.write("a", std::string(5000, 'x'))).size() == 5000);
  CHECK_THROWS_WITH(read_small_file(folder.write("b", std::string((16 << 20) + 1, 'x'))),
                    Catch::EndsWith("File too large"));
  CHECK_THROWS_AS(read_small_file(folder.path() + "/absent"), BadInput);
}

TEST_CASE("a table aligns its columns and passes no escape to the terminal") {
  Table listing({"NAME", "USED"}, false);
  CHECK(listing.render().empty());
  listing.add({"a\x1b[2J", "1"});
  CHECK(listing.render() == "NAME       USED\na\\x1b[2J   1\n");
}

}  // namespace allot
