// CMake wants a source file even for a target that is made of libraries alone.
