#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace allot {

// Why `text` is not a script, with the line. Nothing if it is one.
std::optional<std::string> syntax_fault(std::string_view text);

// The JSON of the objects of a kind: of the one with `name`, or of all if there is no name. It must outlive the run.
// Nothing if the script may not read that kind.
using ReadObjects = std::function<std::optional<std::vector<std::string_view>>(std::string_view kind,
                                                                               std::optional<std::string_view> name)>;

struct ScriptRun {
  std::string result;                  // What it returned, as JSON.
  std::optional<std::string> failure;  // Or else the error or the cap that ended it.
  std::size_t steps = 0;               // With those that starting it took.
};

// Runs a script on one object, which is JSON, within `script_limits`. No run can affect another.
ScriptRun run_script(std::string_view text, std::string_view object, const ReadObjects& read_objects);

}  // namespace allot
