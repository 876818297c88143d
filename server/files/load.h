#pragma once

#include <functional>
#include <string>
#include <vector>

#include "admission/field.h"
#include "admission/state.h"

namespace allot {

struct Catalog;

// Puts every object of these files and folders into `state`, with the API's defaults. One that names no namespace
// goes to `default`. Throws BadInput("file:line: cause").
void load_state(const std::vector<std::string>& paths, State& state, WallTime now);
// Also leaves in `catalog` the definitions and classes that it met.
void load_state(const std::vector<std::string>& paths, State& state, WallTime now, Catalog& catalog);

// Gives `read` the file's one YAML or JSON document. A BadInput from `read` gains the file and line.
void read_config_file(const std::string& path, const std::function<void(const Field&)>& read);

}  // namespace allot
