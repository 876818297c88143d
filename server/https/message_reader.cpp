#include "server/https/message_reader.h"

#include <fmt/core.h>

#include <boost/beast/core/string.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <charconv>
#include <variant>

#include "server/https/network_error.h"

namespace allot {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;
using beast::error_code;

// What a parser writes to. It outlasts the parser, which Beast does not let us reuse.
struct Message {
  MessageHead head;
  MessageSink* sink = nullptr;
};

template <bool is_request>
class Parser final : public http::basic_parser<is_request> {
 public:
  Parser(Message& message, std::size_t max_header_bytes) : message_(message), head_(message.head) {
    this->header_limit(static_cast<std::uint32_t>(max_header_bytes));
    this->body_limit(boost::none);  // That is the sink's to decide.
    head_.retry_after = {};
    head_.expects_continue = head_.forwarded = false;
  }

 private:
  void on_request_impl(http::verb /*verb*/, beast::string_view method, beast::string_view target, int version,
                       error_code& /*error*/) override {
    head_.method.assign(method.data(), method.size());
    head_.target.assign(target.data(), target.size());
    version_ = version;
  }

  void on_response_impl(int status, beast::string_view /*reason*/, int version, error_code& /*error*/) override {
    head_.status = status;
    version_ = version;
  }

  void on_field_impl(http::field field, beast::string_view name, beast::string_view value,
                     error_code& /*error*/) override {
    if (this->is_header_done()) return;  // A trailer.
    if (field == http::field::expect) {
      head_.expects_continue = version_ == 11 && beast::iequals(value, "100-continue");
    } else if (field == http::field::transfer_encoding) {
      // Beast would take the body for the next message.
      if (!beast::iequals(value, "chunked")) throw HttpError(501, "the only Transfer-Encoding supported is chunked");
    } else if (field == http::field::retry_after) {
      std::uint32_t seconds = 0;
      std::from_chars(value.data(), value.data() + value.size(), seconds);
      head_.retry_after = std::chrono::seconds(seconds);
    } else if (field == http::field::unknown && beast::iequals(name, forwarded_header)) {
      head_.forwarded = true;
    }
  }

  void on_header_impl(error_code& /*error*/) override {
    const auto length = this->content_length();
    head_.content_length = length ? std::optional(*length) : std::nullopt;
    head_.keep_alive = version_ == 11 && this->keep_alive();
    message_.sink->on_head(head_);
  }

  std::size_t on_body_impl(beast::string_view piece, error_code& /*error*/) override {
    message_.sink->on_body({piece.data(), piece.size()});
    return piece.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, beast::string_view piece, error_code& error) override {
    return on_body_impl(piece, error);
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, error_code& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, beast::string_view /*extensions*/, error_code& /*error*/) override {
  }
  void on_finish_impl(error_code& /*error*/) override {}

  Message& message_;
  MessageHead& head_;
  int version_ = 0;
};

}  // namespace

struct MessageReader::State {
  State(Kind reads, std::size_t limit)
      : kind(reads), max_header_bytes(limit), parser(std::in_place_index<0>, message, limit) {}

  // Removes from `bytes` what it has parsed.
  template <class AnyParser>
  bool parse(AnyParser& current, std::string_view& bytes) {
    error_code error;
    while (!bytes.empty() && !current.is_done() && !error) {
      const bool in_header = !current.is_header_done();
      const std::size_t used = current.put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
      bytes.remove_prefix(used);
      if (in_header) header_bytes += used;
    }
    // Beast's limit covers only what one call sees, and not chunk headers or trailers at all.
    const std::size_t waiting = error == http::error::need_more ? bytes.size() : 0;
    if (error == http::error::header_limit || header_bytes + waiting > max_header_bytes) {
      throw HttpError(431, fmt::format("the headers are larger than the limit of {} KiB", max_header_bytes >> 10));
    }
    if (error && error != http::error::need_more) throw HttpError(400, "malformed HTTP: " + error.message());
    return current.is_done();
  }

  Kind kind;
  std::size_t max_header_bytes;
  Message message;
  std::variant<Parser<true>, Parser<false>> parser;
  std::size_t header_bytes = 0;
  std::string unparsed;
};

MessageReader::MessageReader(Kind kind, std::size_t max_header_bytes)
    : state_(std::make_unique<State>(kind, max_header_bytes)) {
  next();
}

MessageReader::~MessageReader() = default;

bool MessageReader::feed(std::string_view bytes, MessageSink& sink) {
  State& state = *state_;
  state.message.sink = &sink;
  const bool in_place = state.unparsed.empty();
  if (!in_place) bytes = state.unparsed.append(bytes);
  const bool whole = std::visit([&](auto& parser) { return state.parse(parser, bytes); }, state.parser);
  if (in_place) {
    state.unparsed = bytes;
  } else {
    state.unparsed.erase(0, state.unparsed.size() - bytes.size());
  }
  return whole;
}

bool MessageReader::ends_at_close() const {
  return std::visit([](const auto& parser) { return parser.need_eof(); }, state_->parser);
}

void MessageReader::next() {
  state_->header_bytes = 0;
  if (state_->kind == Kind::request) {
    state_->parser.emplace<Parser<true>>(state_->message, state_->max_header_bytes);
  } else {
    state_->parser.emplace<Parser<false>>(state_->message, state_->max_header_bytes);
  }
}

bool MessageReader::started() const { return state_->header_bytes > 0 || !state_->unparsed.empty(); }

const MessageHead& MessageReader::head() const { return state_->message.head; }

std::string_view reason_phrase(int status) {
  const auto phrase = http::obsolete_reason(static_cast<http::status>(status));
  return {phrase.data(), phrase.size()};
}

}  // namespace allot
