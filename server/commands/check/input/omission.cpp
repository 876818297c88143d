#include "server/commands/check/input/omission.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>

namespace allot {

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_./:@+=,").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  return "'" + boost::algorithm::replace_all_copy(std::string(word), "'", R"('\'')") + "'";
}

}  // namespace allot
