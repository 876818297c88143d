#pragma once

#include <string>
#include <vector>

namespace allot {

struct Completable {
  struct Flag {
    std::vector<std::string> names;    // With their dashes.
    std::vector<std::string> choices;  // For its value.
  };

  std::string command;
  std::vector<Flag> flags;
};

// A script for bash, zsh or fish.
std::string completion_script(std::string_view shell, const std::vector<Completable>& commands);

}  // namespace allot
