#pragma once

#include <fmt/format.h>

#include <boost/beast/http/fields.hpp>
#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>

#include "server/https/message.h"

namespace allot {

// Beast's Fields, as one buffer. To walk the dozen that `http::fields` gives costs more than to encrypt them.
struct ResponseHead : boost::beast::http::fields {
  // NOLINTBEGIN(readability-identifier-naming): Beast names these.
  struct writer {
    using const_buffers_type = asio::const_buffer;
    writer(const ResponseHead& head, unsigned /*version*/, unsigned /*status*/) : text(head.text) {}
    const_buffers_type get() const { return asio::buffer(text); }

    const std::string& text;
  };
  // NOLINTEND(readability-identifier-naming)

  void describe(const Answer& answer, bool keep_alive) {
    const std::string_view reason = obsolete_reason(static_cast<boost::beast::http::status>(answer.status));
    text.assign("HTTP/1.1 ").append(fmt::format_int(answer.status).c_str()).append(" ").append(reason);
    text.append("\r\nContent-Type: ").append(answer.content_type);
    text.append("\r\nContent-Length: ").append(fmt::format_int(answer.body.size()).c_str());
    if (answer.retry_after) text.append("\r\nRetry-After: ").append(fmt::format_int(*answer.retry_after).c_str());
    text.append(keep_alive ? "\r\n\r\n" : "\r\nConnection: close\r\n\r\n");
  }

  std::string text;
};

using Response = boost::beast::http::response<boost::beast::http::string_body, ResponseHead>;

}  // namespace allot
