#pragma once

#include <string>
#include <string_view>

namespace allot {

// Why something was not judged.
struct WhyNotJudged {
  std::string cause;   // A clause, the same for all that go together in one note.
  std::string remedy;  // A sentence, or empty.
};

// An object, a file or a folder that may take room and was not judged. Each is named in a note, and fails --strict.
struct Omission {
  WhyNotJudged why;
  std::string file;
  std::size_t line = 1;
  std::string kind;  // Empty for a file or a folder.
  std::string ns;
  std::string name;
};

// `word` as one argument of a command that a reader may paste into a shell.
std::string shell_word(std::string_view word);

}  // namespace allot
