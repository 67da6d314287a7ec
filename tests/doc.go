// Package tests runs the harmonium command from end to end, as a user would. It holds only tests.
package tests
