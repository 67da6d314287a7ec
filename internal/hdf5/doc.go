// Package hdf5 reads the part of HDF5 that MATLAB 7.3, AnnData, MuData and 10x Genomics files use.
// It follows the HDF Group's "HDF5 File Format Specification", version 4.0, and takes its terms from there.
//
// A file is a tree of objects. A group has named links to other objects, a data set holds an array,
// and either may have attributes, which are small named arrays.
//
// # What is read
//
//   - User blocks, and superblocks of versions 0 to 3.
//   - Object headers of versions 1 and 2.
//   - Groups as symbol tables or as links, hard and soft; links and attributes in fractal heaps too.
//   - Compact, contiguous and chunked storage, with all six kinds of chunk index, and fill values.
//   - The filters deflate, shuffle and Fletcher-32.
//   - Integers of 1, 2, 4 and 8 bytes and IEEE floats of 2, 4 and 8 bytes, in either byte order.
//   - Strings of fixed and variable length, enumerations, compounds, array types and object references.
//
// Anything else is refused by name, but only when it is asked for, so the rest of a file stays readable.
//
// # Damaged files
//
// Every checksum that the format has is verified. The older structures, and numbers that are stored
// without a filter, have none, so damage to them is found only where it makes them inconsistent.
// Memory is asked for through package memory. Whatever the memory, the limits below hold.
package hdf5

const (
	maxRank      = 32      // dimensions of an array; this is HDF5's own limit
	maxNesting   = 32      // levels of a B-tree, or of types within types
	maxSoftLinks = 16      // followed in one look-up, as in the HDF5 library
	maxMessages  = 1 << 18 // in one object header

	// An array may take freeExpansion bytes, or maxExpansion times the size of its file if that is more.
	// Deflate packs at most 1032-fold, so only an array that is mostly unwritten can pass that.
	freeExpansion = 256 << 20
	maxExpansion  = 2048
)
