#pragma once

#include <string>
#include <string_view>

namespace allot {

// What is needed to answer a review whose objects cannot be read.
struct ReviewHead {
  std::string uid;  // Empty if the text names none.
  std::string ns;
};

// Reads only as far as the request's objects, which the API server writes after these fields. It takes any text.
ReviewHead read_review_head(std::string_view text);

}  // namespace allot
