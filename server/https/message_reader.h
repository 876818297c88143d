#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace allot {

inline constexpr std::string_view forwarded_header = "Allot-Forwarded";

// What we use of a start line and its headers.
struct MessageHead {
  std::string method, target;  // Of a request.
  int status = 0;              // Of a response.
  std::optional<std::uint64_t> content_length;
  std::chrono::seconds retry_after{};
  bool keep_alive = false, expects_continue = false, forwarded = false;
};

class MessageSink {
 public:
  virtual void on_head(const MessageHead& head) = 0;
  virtual void on_body(std::string_view piece) = 0;

 protected:
  ~MessageSink() = default;
};

// Reads the HTTP/1.1 messages of one connection with Beast's parser, and allocates nothing for a usual one. After an
// exception, its own (HttpError) or the sink's, it can read no more.
class MessageReader {
 public:
  enum class Kind { request, response };

  MessageReader(Kind kind, std::size_t max_header_bytes);
  ~MessageReader();

  // True once the message is whole. Bytes past its end are kept for the next, which may be read by feeding nothing.
  bool feed(std::string_view bytes, MessageSink& sink);
  // The connection has closed. True if that is how this message ends.
  bool ends_at_close() const;
  // Moves on to the next message.
  void next();

  // Some of the message has arrived.
  bool started() const;
  const MessageHead& head() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string_view reason_phrase(int status);

}  // namespace allot
