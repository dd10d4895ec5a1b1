import autograder

c = get_config()
autograder.configure(c)

c.Grader.inputs_unchanged = True  # the lesson states this rule
c.CourseDirectory.course_id = "course"
