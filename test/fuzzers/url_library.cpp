// The parts of Boost.URL that are no templates.

#include <boost/url/src.hpp>
