//go:build !linux

package main

// useFirstCores does nothing where peers.py cannot choose its cores either.
func useFirstCores(int) error { return nil }
