#pragma once

#include <string>

namespace allot {

// The root of the checkout, for tests that read its data files.
std::string source_folder();

}  // namespace allot
