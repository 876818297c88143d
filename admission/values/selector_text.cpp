#include <regex>

#include "admission/base/text.h"
#include "admission/values/labels.h"

namespace allot {

LabelSelector parse_label_selector(std::string_view text) {
  using Operator = Requirement::Operator;
  constexpr std::size_t longest = 4096;
  const std::regex clause(
      R"(\s*(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([\w.-]*)|\s(in|notin)\s*\(([\w.,\s-]*)\))?\s*(,|$))");
  LabelSelector selector;
  for (std::string_view rest = text; !rest.empty();) {
    std::cmatch found;
    const bool matches = text.size() <= longest && std::regex_search(rest.begin(), rest.end(), found, clause,
                                                                     std::regex_constants::match_continuous);
    if (!matches || (found.length(1) != 0 && (found[3].matched || found[5].matched)))
      throw BadInput(in_quotes(text) + " is not a label selector (write it like team=ml,tier!=test)");
    Requirement& one = selector.requirements.emplace_back(
        Requirement{found[2], found.length(1) != 0 ? Operator::does_not_exist : Operator::exists});
    if (found[3].matched || found[5].matched)
      one.op = found[3] == "!=" || found[5] == "notin" ? Operator::not_in : Operator::in;
    std::string list = found[6];
    std::erase(list, ' ');
    one.values = found[3].matched ? std::vector<std::string>{found[4]} : split(list, ',');
    rest.remove_prefix(static_cast<std::size_t>(found.length(0)));
  }
  return selector;
}

}  // namespace allot
