#include "shapes.hpp"

double Square::area() const { return side * side; }

double totalArea(const Shape& a, const Shape& b) { return a.area() + b.area(); }

// Each build type compiles one of these.
#ifdef NDEBUG
bool buildIsRelease() { return true; }
#else
bool buildIsDebug() { return true; }
#endif
