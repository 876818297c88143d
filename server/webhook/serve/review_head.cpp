#include "server/webhook/serve/review_head.h"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

namespace allot {
namespace {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
class HeadReader : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, HeadReader> {
 public:
  ReviewHead head;

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (depth_ == review_depth) is_in_request_ = std::string_view(text, size) == "request";
    key_.assign(text, size);
    return !(is_request_field() && key_ == "object" && !head.uid.empty());
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (is_request_field() && key_ == "uid") head.uid.assign(text, size);
    if (is_request_field() && key_ == "namespace") head.ns.assign(text, size);
    return true;
  }
  bool StartObject() { return enter(); }
  bool StartArray() { return enter(); }
  bool EndObject(rapidjson::SizeType /*members*/) { return leave(); }
  bool EndArray(rapidjson::SizeType /*items*/) { return leave(); }

 private:
  static constexpr int review_depth = 1;
  static constexpr int request_depth = 2;

  bool is_request_field() const { return is_in_request_ && depth_ == request_depth; }
  bool enter() {
    key_.clear();
    ++depth_;
    return true;
  }
  bool leave() {
    --depth_;
    return true;
  }

  int depth_ = 0;
  bool is_in_request_ = false;
  std::string key_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

ReviewHead read_review_head(std::string_view text) {
  constexpr std::size_t longest_head = 64 << 10;
  text = text.substr(0, longest_head);
  rapidjson::MemoryStream stream(text.data(), text.size());
  HeadReader reader;
  // An error only ends the reading.
  rapidjson::Reader().Parse<rapidjson::kParseIterativeFlag>(stream, reader);
  return reader.head;
}

}  // namespace allot
