#include "source_folder.h"

std::string allot::source_folder() { return ALLOT_SOURCE_FOLDER; }
