#pragma once

#include <functional>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace allot {

// Adds `serve` and its flags. The result runs it, once they are parsed.
std::function<int()> add_serve(CLI::App& app);

}  // namespace allot
